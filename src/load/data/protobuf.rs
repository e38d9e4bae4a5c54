//! Checks the framing of an ONNX file. Its parser trusts every length, and follows messages to any depth.

use super::{refuse_lfs_pointer, spend};
use crate::error::{Error, Result};
use crate::limits;

/// Only subgraphs and sequences, which no supported network has, nest deeper than 7.
const DEEPEST: usize = 24;

/// The messages of `onnx.proto` that hold other messages.
#[derive(Clone, Copy)]
enum Message {
    Model,
    Graph,
    Node,
    Attribute,
    Tensor,
    ValueInfo,
    Type,
    TensorType,
    Sequence,
    Shape,
    Other,
}

impl Message {
    /// The message in the field of this number, if it holds one.
    fn inner(self, field: u64) -> Option<Self> {
        Some(match (self, field) {
            (Self::Model, 7) | (Self::Attribute, 6) => Self::Graph,
            (Self::Graph, 1) => Self::Node,
            (Self::Graph | Self::Attribute, 5) => Self::Tensor,
            (Self::Graph, 11..=13) => Self::ValueInfo,
            (Self::Node, 5) => Self::Attribute,
            (Self::ValueInfo, 2) | (Self::Sequence, 1) => Self::Type,
            (Self::Type, 1) => Self::TensorType,
            (Self::Type, 4) => Self::Sequence,
            (Self::TensorType, 2) => Self::Shape,
            (Self::Model, 8 | 14) | (Self::Tensor, 13) | (Self::Shape, 1) => Self::Other,
            _ => return None,
        })
    }

    /// Whether the field holds whole numbers, each of which may take one byte in the file and eight once it is parsed.
    fn lists_integers(self, field: u64) -> bool {
        matches!((self, field), (Self::Tensor, 1 | 5 | 7 | 11) | (Self::Attribute, 8))
    }
}

pub fn damaged(why: impl std::fmt::Display) -> Error {
    Error::new(format!("it is damaged, or not an ONNX file: {why}"))
}

pub fn refuse_unframed(bytes: &[u8]) -> Result<()> {
    refuse_lfs_pointer(bytes)?;
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\x89HDF") {
        let error = Error::new("it is a framework's own file, such as PyTorch or Keras saves, and not ONNX");
        return Err(error.hint("export the network, as by `torch.onnx.export`"));
    }
    scan(bytes, Message::Model, 0, &mut 0, &mut 0)
}

fn scan(mut bytes: &[u8], message: Message, depth: usize, parts: &mut usize, integers: &mut usize) -> Result<()> {
    if depth > DEEPEST {
        return Err(Error::new("its graphs or types are nested too deep for a feed-forward network"));
    }
    while !bytes.is_empty() {
        let key = varint(&mut bytes)?;
        let length = match key & 7 {
            0 => varint(&mut bytes).map(|_| 0)?,
            1 => 8,
            2 => varint(&mut bytes)?,
            5 => 4,
            _ => return Err(damaged("a field has no known type")),
        };
        let field = usize::try_from(length).ok().and_then(|length| bytes.split_off(..length));
        let field = field.ok_or_else(|| damaged("it is cut off"))?;
        if message.lists_integers(key >> 3) {
            spend(integers, field.iter().filter(|byte| **byte < 0x80).count().max(1))?;
        }
        if key & 7 == 2 {
            *parts += 1;
            if *parts > limits::NETWORK_PARTS {
                let most = limits::NETWORK_PARTS;
                return Err(Error::new(format!(
                    "it has more than {most} nodes, names and attributes, which is the limit"
                )));
            }
            message.inner(key >> 3).map_or(Ok(()), |inner| scan(field, inner, depth + 1, parts, integers))?;
        }
    }
    Ok(())
}

fn varint(bytes: &mut &[u8]) -> Result<u64> {
    let last = bytes.iter().take(10).position(|byte| *byte < 0x80).ok_or_else(|| damaged("it is cut off"))?;
    let (own, rest) = bytes.split_at(last + 1);
    *bytes = rest;
    Ok(own.iter().rfold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}
