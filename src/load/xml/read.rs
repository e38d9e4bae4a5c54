//! Reads a tree file or a Groot2 project, with the files that it includes.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use roxmltree::Node;

use super::markup;
use crate::error::{Error, Place, Result, Source};
use crate::expr::Formula;
use crate::limits;
use crate::load::{ModelFiles, advice};
use crate::model::xml::{Builtin, Direction, Document, Element, NodeModel, Port, PortModel, Version};

/// The tags that give a node's type in an `ID` attribute.
const GENERIC_TAGS: [&str; 6] = ["Action", "Condition", "Control", "Decorator", "SubTree", "SubTreePlus"];

pub fn document(path: &Path, store: &mut ModelFiles) -> Result<Document> {
    let document = Fragment::of(path, store, None)?.document;
    document.validate().map(|()| document)
}

/// The file's `<TreeNodesModel>`, which it must have.
pub fn models(path: &Path, store: &mut ModelFiles) -> Result<Document> {
    let document = Fragment::of(path, store, None)?.document;
    match document.models.is_empty() {
        true => Err(document.place.error("this file has no <TreeNodesModel> with any node in it")),
        false => Ok(document),
    }
}

/// Adds the `<TreeNodesModel>` of another file, for the nodes that the document does not describe yet.
pub fn add_models(document: &mut Document, path: &Path, store: &mut ModelFiles) -> Result<()> {
    models(path, store).map(|other| document.adopt_models(&other))
}

/// A file that need not be a whole tree.
pub struct Fragment {
    pub document: Document,
    /// The includes that were not found, each with whether the library would not find it either.
    pub missing: Vec<(Error, bool)>,
}

impl Fragment {
    /// Looks for includes in these folders too, and goes on without those that it does not find.
    pub fn read(path: &Path, folders: &[PathBuf]) -> Result<Self> {
        Self::of(path, &mut ModelFiles::default(), Some(folders))
    }

    pub fn models(path: &Path) -> Result<Document> {
        models(path, &mut ModelFiles::default())
    }

    /// Whether a file that cannot be read was meant to be a tree file, in whichever encoding.
    pub fn seems_meant(path: &Path) -> bool {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(limits::FILE_BYTES).read_to_end(&mut bytes));
        let text = String::from_utf8_lossy(&bytes).replace('\0', "");
        read.is_err() || (text.contains("<root") && text.contains("<BehaviorTree"))
    }

    fn of(path: &Path, store: &mut ModelFiles, folders: Option<&[PathBuf]>) -> Result<Self> {
        let source = store.read(path)?;
        let (trees, models, refusals, open, missing) = Default::default();
        let document = Document { place: Place::new(&source, 0..0), format: None, main: None, trees, models, refusals };
        let mut reader = Reader { document, store, folders, missing, open, files: 0, bytes: 0 };
        reader.file(path, &source)?;
        Ok(Self { document: reader.document, missing: reader.missing })
    }
}

/// An element of one file.
#[derive(Clone, Copy)]
struct Tag<'a> {
    node: Node<'a, 'a>,
    source: &'a Arc<Source>,
}

impl<'a> Tag<'a> {
    fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    fn place(self) -> Place {
        let start = self.node.range().start + 1;
        Place::new(self.source, start..start + self.name().len())
    }

    fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    fn attribute(self, name: &str) -> Option<Formula> {
        self.node.attribute_node(name).map(|attribute| markup::value(attribute, self.source))
    }

    fn required(self, name: &str) -> Result<Formula> {
        let missing = || self.place().error(format!("<{}> needs the attribute `{name}`", self.name()));
        self.attribute(name).filter(|value| !value.text().is_empty()).ok_or_else(missing)
    }

    /// The rules that `<!-- btspace: allow RULE -->` silences just before this element, and those silenced `above` it.
    fn allowed(self, above: &Arc<[String]>) -> Arc<[String]> {
        /// There are far fewer rules, and their names are far shorter.
        const MOST: usize = 40;
        let (mut rules, mut before) = (IndexSet::new(), self.source.text[..self.node.range().start].trim_end());
        while let Some((earlier, comment)) = before.strip_suffix("-->").and_then(|text| text.rsplit_once("<!--")) {
            let listed = comment.trim().strip_prefix("btspace:").and_then(|rest| rest.trim().strip_prefix("allow"));
            let words = listed.unwrap_or("").split(|c: char| !c.is_alphanumeric() && c != '-');
            rules.extend(words.filter(|word| (1..=MOST).contains(&word.len())));
            before = earlier.trim_end();
        }
        if rules.is_empty() {
            return above.clone();
        }
        rules.extend(above.iter().map(String::as_str));
        rules.into_iter().take(MOST).map(str::to_owned).collect()
    }

    fn element(self, allowed_above: &Arc<[String]>) -> Result<Element> {
        let (tag, allowed) = (self.name(), self.allowed(allowed_above));
        let id = if GENERIC_TAGS.contains(&tag) { self.required("ID")? } else { Formula::located(tag, self.place()) };
        let children: Vec<Element> = self.children().map(|child| child.element(&allowed)).collect::<Result<_>>()?;
        match (tag, children.len()) {
            ("Action" | "Condition" | "SubTree" | "SubTreePlus", 1..) => {
                Err(self.place().error(format!("<{tag}> takes no children")))
            }
            ("Control", 0) => Err(self.place().error("<Control> takes at least one child")),
            ("Decorator", 0 | 2..) => Err(self.place().error("<Decorator> takes exactly one child")),
            _ => Ok(()),
        }?;
        let port = |attribute: roxmltree::Attribute| Port {
            name: Formula::located(attribute.name(), Place::new(self.source, attribute.range_qname())),
            value: markup::value(attribute, self.source),
        };
        let ports =
            self.node.attributes().filter(|attribute| !matches!(attribute.name(), "ID" | "name")).map(port).collect();
        let name = self.attribute("name").map(|name| name.to_string()).filter(|name| !name.is_empty());
        let stray_id = self.attribute("ID").filter(|_| !GENERIC_TAGS.contains(&tag));
        let extent = Place::new(self.source, self.node.range());
        Ok(Element { tag: tag.to_owned(), id, name, stray_id, ports, children, extent, allowed, is_set_aside: false })
    }

    fn model(self) -> NodeModel {
        let port = |port: Self| {
            let direction = match port.name() {
                "output_port" => Direction::Output,
                "inout_port" | "bidirectional_port" => Direction::Both,
                _ => Direction::Input,
            };
            Some(PortModel { name: port.attribute("name")?.to_string(), direction, default: port.attribute("default") })
        };
        NodeModel { tag: self.name().to_owned(), ports: self.children().filter_map(port).collect() }
    }
}

struct Reader<'a> {
    document: Document,
    store: &'a mut ModelFiles,
    /// Where else includes may be. With these, one that is nowhere is only noted as `missing`.
    folders: Option<&'a [PathBuf]>,
    missing: Vec<(Error, bool)>,
    /// The files that are being read, outermost first.
    open: Vec<PathBuf>,
    files: usize,
    bytes: u64,
}

impl Reader<'_> {
    fn file(&mut self, path: &Path, source: &Arc<Source>) -> Result<()> {
        let blanked = markup::blank_out(source)?;
        let parsed = markup::parse(&blanked, source)?;
        let root = Tag { node: parsed.root_element(), source };
        if root.name() != "root" {
            return Err(root
                .place()
                .error(format!("a tree file's outermost element is <root>, not <{}>", root.name())));
        }
        if self.open.is_empty() {
            self.document.place = root.place();
            self.document.main = root.attribute("main_tree_to_execute").filter(|id| !id.text().is_empty());
        }
        let format = root.attribute("BTCPP_format").as_ref().map(version).transpose()?;
        self.document.format = self.document.format.or(format);

        self.open.push(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        for include in root.children().filter(|tag| tag.name() == "include") {
            self.include(include, path.parent().unwrap_or(Path::new("")))?;
        }
        self.open.pop();
        if let Some(second) = root.children().filter(|tag| tag.name() == "TreeNodesModel").nth(1) {
            self.document.refusals.push(second.place().error("BehaviorTree.CPP refuses a second <TreeNodesModel>"));
        }
        let (allowed, has_one_child) = (root.allowed(&Arc::default()), root.children().count() == 1);
        for tag in root.children() {
            match tag.name() {
                "BehaviorTree" => self.tree(tag, has_one_child, &tag.allowed(&allowed))?,
                "TreeNodesModel" => {
                    let named = |tag: Tag| Some((tag.attribute("ID")?.to_string(), tag.model()));
                    self.document.models.extend(tag.children().filter_map(named));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn tree(&mut self, tag: Tag, is_alone: bool, allowed: &Arc<[String]>) -> Result<()> {
        let Document { trees, refusals, .. } = &mut self.document;
        match tag.attribute("ID") {
            Some(id) if Builtin::find(id.text(), Version::V4).is_some_and(|builtin| !builtin.is_nav2) => {
                refusals.push(id.error(format!("BehaviorTree.CPP refuses a tree with the ID of its node `{id}`")));
            }
            None if !is_alone => {
                refusals.push(tag.place().error("BehaviorTree.CPP refuses a tree without an `ID`, unless it is alone"));
            }
            _ => {}
        }
        let id = tag.attribute("ID").map_or_else(|| format!("BehaviorTree_{}", trees.len()), |id| id.to_string());
        let [root] = tag.children().collect::<Vec<_>>()[..] else {
            return Err(tag
                .place()
                .error(format!("<BehaviorTree> takes exactly one child, not {}", tag.children().count())));
        };
        trees.insert(id, root.element(allowed)?);
        Ok(())
    }

    fn include(&mut self, tag: Tag, folder: &Path) -> Result<()> {
        let written = tag.required("path")?;
        let package = tag.attribute("ros_pkg").filter(|_| Path::new(written.text()).is_relative());
        let base = package.as_ref().map_or_else(|| Ok(folder.to_owned()), |package| self.store.package_folder(package));
        let path = match (base.map(|base| base.join(written.text())), self.folders) {
            (Ok(path), _) if path.exists() => path,
            (path, None) => path?,
            (path, Some(folders)) => match elsewhere(&written, package.as_ref(), folder, folders) {
                Some(path) => path,
                None => {
                    let error = path.map_or_else(
                        |error| error,
                        |path| advice::about_path(&path, |path| format!("there is no file {path}")).at(written.place()),
                    );
                    self.missing.push((error, package.is_none()));
                    return self.count_include(&written, 0);
                }
            },
        };
        if let Some(first) = path.canonicalize().ok().and_then(|path| self.open.iter().position(|open| *open == path)) {
            let cycle = self.open[first..].iter().chain([&self.open[first]]);
            let names: Vec<_> = cycle.map(|path| path.file_name().unwrap_or_default().to_string_lossy()).collect();
            return Err(written.error(format!("the includes form a cycle: {}", names.join(" → "))));
        }
        if path.exists() && !path.is_file() {
            return Err(written.error(format!("cannot include {}: it is not a file", path.display())));
        }
        let source = self.store.read(&path).map_err(|error| error.at(written.place()))?;
        self.count_include(&written, source.text.len())?;
        self.file(&path, &source)
    }

    fn count_include(&mut self, written: &Formula, bytes: usize) -> Result<()> {
        self.files += 1;
        self.bytes += bytes as u64;
        if self.files > limits::INCLUDES || self.bytes > limits::FILE_BYTES || self.open.len() > limits::INCLUDE_DEPTH {
            let (files, size, depth) = (limits::INCLUDES, limits::FILE_BYTES >> 20, limits::INCLUDE_DEPTH);
            return Err(written
                .error(format!("the includes pass the limit of {files} files, {size} MiB in all or {depth} deep")));
        }
        Ok(())
    }
}

/// An included file under one of `folders`, or in the source of its package, which may be there or above `near`.
fn elsewhere(file: &Formula, package: Option<&Formula>, near: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let near = Path::new(".").join(near).canonicalize().unwrap_or_default();
    let sources = package.into_iter().flat_map(|package| {
        folders.iter().map(PathBuf::as_path).chain(near.ancestors()).map(|folder| folder.join(package.text()))
    });
    sources.chain(folders.iter().cloned()).map(|folder| folder.join(file.text())).find(|path| path.is_file())
}

pub fn version(text: &Formula) -> Result<Version> {
    match text.text() {
        "3" => Ok(Version::V3),
        "4" => Ok(Version::V4),
        _ => Err(text.error(format!("btspace reads the formats 3 and 4 of BehaviorTree.CPP, not `{text}`"))),
    }
}
