//! Reads a tree file or a Groot2 project, with the files that it includes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use roxmltree::Node;

use super::markup;
use crate::error::{Place, Result, Source};
use crate::expr::Formula;
use crate::limits;
use crate::load::ModelFiles;
use crate::model::xml::{Builtin, Direction, Document, Element, NodeModel, Port, PortModel, Version};

/// The tags that give a node's type in an `ID` attribute.
const GENERIC_TAGS: [&str; 6] = ["Action", "Condition", "Control", "Decorator", "SubTree", "SubTreePlus"];

pub fn document(path: &Path, store: &mut ModelFiles) -> Result<Document> {
    let document = unvalidated(path, store)?;
    document.validate().map(|()| document)
}

/// Adds the `<TreeNodesModel>` of another file, for the nodes that the document does not describe yet.
pub fn add_models(document: &mut Document, path: &Path, store: &mut ModelFiles) -> Result<()> {
    let other = unvalidated(path, store)?;
    if other.models.is_empty() {
        return Err(other.place.error("this file has no <TreeNodesModel> with any node in it"));
    }
    other.models.into_iter().for_each(|(id, model)| _ = document.models.entry(id).or_insert(model));
    Ok(())
}

fn unvalidated(path: &Path, store: &mut ModelFiles) -> Result<Document> {
    let source = store.read(path)?;
    let (trees, models, refusals) = Default::default();
    let document = Document { place: Place::new(&source, 0..0), format: None, main: None, trees, models, refusals };
    let mut reader = Reader { document, store, open: Vec::new(), files: 0, bytes: 0 };
    reader.file(path, &source)?;
    Ok(reader.document)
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

    fn element(self) -> Result<Element> {
        let tag = self.name();
        let id = if GENERIC_TAGS.contains(&tag) { self.required("ID")? } else { Formula::located(tag, self.place()) };
        let children: Vec<Element> = self.children().map(Self::element).collect::<Result<_>>()?;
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
        Ok(Element { tag: tag.to_owned(), id, name, stray_id, ports, children })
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
        for tag in root.children() {
            match tag.name() {
                "BehaviorTree" => self.tree(tag)?,
                "TreeNodesModel" => {
                    let named = |tag: Tag| Some((tag.attribute("ID")?.to_string(), tag.model()));
                    self.document.models.extend(tag.children().filter_map(named));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn tree(&mut self, tag: Tag) -> Result<()> {
        let Document { trees, refusals, .. } = &mut self.document;
        match tag.attribute("ID") {
            Some(id) if Builtin::find(id.text(), Version::V4).is_some_and(|builtin| !builtin.is_nav2) => {
                refusals.push(id.error(format!("BehaviorTree.CPP refuses a tree with the ID of its node `{id}`")));
            }
            None if tag.node.parent().is_some_and(|root| root.children().filter(Node::is_element).count() > 1) => {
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
        trees.insert(id, root.element()?);
        Ok(())
    }

    fn include(&mut self, tag: Tag, folder: &Path) -> Result<()> {
        let written = tag.required("path")?;
        let path = match tag.attribute("ros_pkg").filter(|_| Path::new(written.text()).is_relative()) {
            Some(package) => self.store.package_folder(&package)?.join(written.text()),
            None => folder.join(written.text()),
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
        self.files += 1;
        self.bytes += source.text.len() as u64;
        if self.files > limits::INCLUDES || self.bytes > limits::FILE_BYTES || self.open.len() > limits::INCLUDE_DEPTH {
            let (files, size, depth) = (limits::INCLUDES, limits::FILE_BYTES >> 20, limits::INCLUDE_DEPTH);
            return Err(written
                .error(format!("the includes pass the limit of {files} files, {size} MiB in all or {depth} deep")));
        }
        self.file(&path, &source)
    }
}

pub fn version(text: &Formula) -> Result<Version> {
    match text.text() {
        "3" => Ok(Version::V3),
        "4" => Ok(Version::V4),
        _ => Err(text.error(format!("btspace reads the formats 3 and 4 of BehaviorTree.CPP, not `{text}`"))),
    }
}
