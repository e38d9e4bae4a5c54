//! Verdicts as JUnit XML, which CI systems show as test results.

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::analysis::check::{CheckReport, CheckResult, Verdict};

/// XML 1.0 cannot hold most control characters, even escaped.
fn legal(text: &str) -> String {
    text.replace(|c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

impl CheckResult {
    fn write_case(&self, suite: &str, xml: &mut Writer<Vec<u8>>) -> std::io::Result<()> {
        let too_low = self.probability.as_ref().filter(|_| self.verdict == Verdict::Refuted).map(ToString::to_string);
        let (element, message) = match (&self.witness, &self.unknown) {
            _ if too_low.is_some() => ("failure", too_low.as_ref()),
            (Some(witness), _) => ("failure", Some(&witness.account)),
            (None, Some(doubt)) => ("error", Some(&doubt.why)),
            (None, None) => ("system-out", None),
        };
        let (name, class) = (legal(&self.name), legal(&format!("{suite}.{}", self.tree)));
        let case = xml.create_element("testcase").with_attributes([("name", &*name), ("classname", &*class)]);
        case.write_inner_content(|xml| {
            let (message, verdict) = (message.map(|message| legal(message)), self.verdict.to_string());
            let attributes = message.iter().flat_map(|message| [("type", &*verdict), ("message", message)]);
            let details = xml.create_element(element).with_attributes(attributes);
            details.write_text_content(BytesText::new(&legal(&self.to_string()))).map(drop)
        })
        .map(drop)
    }
}

impl CheckReport {
    /// A JUnit report with one test for each check, in a suite of this name.
    /// A refuted check is a failure, and an unknown one is an error.
    pub fn to_junit(&self, suite: &str) -> String {
        let having = |verdict| self.checks.iter().filter(|check| check.verdict == verdict).count();
        let counts =
            [self.checks.len(), having(Verdict::Refuted), having(Verdict::Unknown)].map(|count| count.to_string());
        let name = legal(suite);
        let attributes = [("name", &*name), ("tests", &counts[0]), ("failures", &counts[1]), ("errors", &counts[2])];
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        let written = xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None))).and_then(|()| {
            xml.create_element("testsuites").with_attributes(attributes).write_inner_content(|xml| {
                let cases = |xml: &mut _| self.checks.iter().try_for_each(|check| check.write_case(suite, xml));
                xml.create_element("testsuite").with_attributes(attributes).write_inner_content(cases).map(drop)
            })?;
            Ok(())
        });
        written.expect("memory can be written to");
        String::from_utf8(xml.into_inner()).expect("only text was written") + "\n"
    }
}
