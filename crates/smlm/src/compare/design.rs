//! Which fields make up each replicate of each condition.

use super::sample::FieldSample;
use crate::{Error, Input};

/// This keeps the number of pairs in hand.
const MAX_CONDITIONS: usize = 500;

pub(super) struct Group<'a> {
    pub(super) name: &'a str,
    pub(super) replicates: Vec<Replicate<'a>>,
}

pub(super) struct Replicate<'a> {
    pub(super) name: &'a str,
    /// The number of its pair or batch; 0 for all if the experiment has none.
    pub(super) block: usize,
    pub(super) fields: Vec<&'a FieldSample>,
}

impl<'a> Group<'a> {
    pub(super) fn fields(&self) -> impl Iterator<Item = &'a FieldSample> + Clone {
        self.replicates.iter().flat_map(|replicate| replicate.fields.iter().copied())
    }
}

/// The conditions and their replicates, in order of first appearance.
pub(super) fn groups(fields: &[FieldSample]) -> Result<Vec<Group<'_>>, Error> {
    let (mut groups, mut blocks) = (Vec::<Group>::new(), Vec::new());
    for (at, field) in fields.iter().enumerate() {
        let refuse =
            |problem: String| Error::Field { field: at + 1, group: field.group.clone(), problem };
        if field.dims != fields[0].dims {
            return Err(refuse(format!(
                "differs from the first in its number of dimensions: `{}` is {}D, and `{}` is {}D",
                field.name, field.dims, fields[0].name, fields[0].dims
            )));
        }
        if field.block.is_some() != fields[0].block.is_some() {
            return Err(refuse("or the first has no pair or batch, though the other has".into()));
        }
        let block = blocks.iter().position(|&known| known == &field.block).unwrap_or(blocks.len());
        blocks.extend((block == blocks.len()).then_some(&field.block));
        let group =
            groups.iter().position(|known| known.name == field.group).unwrap_or(groups.len());
        if group == groups.len() {
            groups.push(Group { name: &field.group, replicates: Vec::new() });
            Input::check_limit("conditions", groups.len(), MAX_CONDITIONS)?;
        }
        let (replicates, named) = (
            &mut groups[group].replicates,
            field.replicate.as_ref().filter(|name| !name.is_empty()),
        );
        let is_its = |known: &&mut Replicate| {
            known.fields[0].replicate.as_ref() == named && known.block == block
        };
        match named.and_then(|_| replicates.iter_mut().find(is_its)) {
            Some(replicate) => replicate.fields.push(field),
            None => replicates.push(Replicate {
                name: named.unwrap_or(&field.name),
                block,
                fields: vec![field],
            }),
        }
    }
    Ok(groups)
}
