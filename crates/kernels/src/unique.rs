use std::collections::{HashMap, HashSet};

/// Adds `-1`, `-2` and so on to repeats, as AnnData does, avoiding the names already there.
pub fn make_unique(mut ids: Vec<String>) -> Vec<String> {
    let mut taken = HashSet::with_capacity(ids.len());
    let repeats: Vec<_> = (0..ids.len()).filter(|&at| !taken.insert(ids[at].as_str())).collect();
    let mut suffixes = HashMap::new();
    let mut rename = |at: usize| loop {
        let suffix = suffixes.entry(ids[at].as_str()).or_insert(0_usize);
        *suffix += 1;
        let id = format!("{}-{suffix}", ids[at]);
        if !taken.contains(id.as_str()) {
            break (at, id);
        }
    };
    let renamed: Vec<_> = repeats.into_iter().map(&mut rename).collect();
    renamed.into_iter().for_each(|(at, id)| ids[at] = id);
    ids
}
