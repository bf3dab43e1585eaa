//! Which subfolder of a batch belongs to which input.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::BatchInput;
use crate::io::{Error, read_csv};

const REGISTER: &str = ".persist-topo-inputs.json";
const MAX_NAME_CHARS: usize = 60;
/// The most folders above an input that go into its subfolder's name.
const MAX_PARENTS: usize = 3;

/// An input is the same if either path is, so that the results can be moved with or without it.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Identity {
    absolute: String,
    /// From the batch's folder.
    relative: String,
    sample: Option<String>,
}

fn resolve(path: &Path) -> PathBuf {
    // Only the folder is resolved: links into a store of data have the names that mean something.
    let parts = path.parent().zip(path.file_name()).and_then(|(parent, name)| {
        Some(Path::new(".").join(parent).canonicalize().ok()?.join(name))
    });
    parts.or_else(|| path.canonicalize().ok()).unwrap_or_else(|| path.to_owned())
}

impl Identity {
    fn of(input: &BatchInput, root: &Path) -> Self {
        let path = resolve(&input.path);
        let shared = path.iter().zip(root).take_while(|(a, b)| a == b).count();
        let up = root.iter().skip(shared).map(|_| "..".as_ref());
        let relative: PathBuf = up.chain(path.iter().skip(shared)).collect();
        let [absolute, relative] = [path, relative].map(|path| path.to_string_lossy().into_owned());
        Self { absolute, relative, sample: input.sample.clone() }
    }

    fn keys(&self) -> [(&str, Option<&str>); 2] {
        [&self.absolute, &self.relative].map(|path| (path.as_str(), self.sample.as_deref()))
    }
}

/// The subfolder of each input, which is then registered in `folder`.
pub(super) fn assign(folder: &Path, inputs: &[BatchInput]) -> Result<Vec<String>, Error> {
    let root = resolve(folder);
    let identities: Vec<_> = inputs.iter().map(|input| Identity::of(input, &root)).collect();
    let mut seen = HashSet::new();
    if let Some(at) = identities.iter().position(|identity| !seen.insert(identity.keys()[0])) {
        let problem = "this input is listed twice".to_owned();
        return Err(Error::Invalid { path: inputs[at].path.clone(), problem });
    }

    let mut register = read_register(folder, &root)?;
    let known: HashMap<_, _> = (register.iter())
        .flat_map(|(name, identity)| identity.keys().map(|key| (key, name)))
        .collect();
    let mut names = vec![None; inputs.len()];
    let mut claimed = HashSet::new();
    for kind in 0..2 {
        for (name, identity) in names.iter_mut().zip(&identities).filter(|(name, _)| name.is_none())
        {
            *name = known
                .get(&identity.keys()[kind])
                .filter(|&&n| claimed.insert(n))
                .map(|&n| n.clone());
        }
    }
    let is_one_file = identities.iter().all(|other| other.absolute == identities[0].absolute);
    let candidates: Vec<_> = identities.iter().map(|id| candidates(id, is_one_file)).collect();
    let taken = register.keys().map(|name| name.to_lowercase()).chain(reserved_names());
    let names = name_the_rest(names, &candidates, &identities, taken.collect());

    register.extend(names.iter().cloned().zip(identities));
    let (path, staged) = (folder.join(REGISTER), folder.join(format!("{REGISTER}.new")));
    let written = serde_json::to_vec_pretty(&register).map_err(Into::into).and_then(|json| {
        fs::write(&staged, json)?;
        fs::rename(&staged, &path)
    });
    written.map_err(|cause| Error::Io { path, cause })?;
    Ok(names)
}

fn read_register(folder: &Path, root: &Path) -> Result<BTreeMap<String, Identity>, Error> {
    let path = folder.join(REGISTER);
    let mut register: BTreeMap<String, Identity> = match fs::read(&path) {
        Ok(json) => serde_json::from_slice(&json)
            .map_err(|error| Error::Invalid { path, problem: error.to_string() })?,
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
            listed_samples(folder, root).unwrap_or_default()
        }
        Err(cause) => return Err(Error::Io { path, cause }),
    };
    // A name from a file must not lead out of the folder.
    register.retain(|name, _| !name.is_empty() && name.chars().all(is_safe));
    Ok(register)
}

/// A folder with no register may still say, in `samples.csv`, what its subfolders hold.
fn listed_samples(folder: &Path, root: &Path) -> Option<BTreeMap<String, Identity>> {
    let table = read_csv(folder.join("samples.csv"), &["path", "input"]).ok()?;
    let rows = table.text("path").ok()?.iter().zip(table.text("input").ok()?);
    let found = rows.filter(|(_, input)| Path::new(input).exists());
    Some(
        found
            .map(|(name, input)| (name.clone(), Identity::of(&BatchInput::new(input), root)))
            .collect(),
    )
}

/// The batch's own subfolder, and the devices of Windows, where no folder can have such a name.
/// They are avoided on every system, since results are copied between them.
fn reserved_names() -> impl Iterator<Item = String> {
    let ports = (1..=9).flat_map(|number| [format!("com{number}"), format!("lpt{number}")]);
    ["figures", "con", "prn", "aux", "nul"].map(String::from).into_iter().chain(ports)
}

fn is_safe(letter: char) -> bool {
    letter.is_alphanumeric() || ['-', '_'].contains(&letter)
}

/// Ever longer names: the input's own, and then with each folder above it.
fn candidates(identity: &Identity, is_one_file: bool) -> Vec<String> {
    // Space Ranger's folders and files have the same names for every sample.
    let is_generic = |name: &str| {
        name == "outs" || name.contains("_feature_bc_matrix") && !name.contains("_filtered")
    };
    let path = Path::new(&identity.absolute);
    let mut parts: Vec<&str> = path.iter().rev().filter_map(|part| part.to_str()).collect();
    if let Some(name) = parts.first_mut().filter(|name| !is_generic(name) && !path.is_dir()) {
        let stem = Path::new(name.trim_end_matches(".gz")).file_stem();
        *name = stem.and_then(|stem| stem.to_str()).unwrap_or_default();
    }
    parts.retain(|part| !is_generic(part));
    let shortest = if identity.sample.is_some() && !is_one_file { 2 } else { 1 };
    parts.splice(..0, identity.sample.as_deref());
    let name = |length: usize| {
        let cleaned = |part: &&str| {
            let letters = part.chars().take(MAX_NAME_CHARS);
            let safe: String = letters.map(|c| if is_safe(c) { c } else { '_' }).collect();
            Some(safe.trim_matches(['_', '-']).to_owned()).filter(|safe| !safe.is_empty())
        };
        let kept: Vec<_> =
            parts[..length.min(parts.len())].iter().rev().filter_map(cleaned).collect();
        if kept.is_empty() { "sample".to_owned() } else { kept.join("_") }
    };
    (shortest..=shortest + MAX_PARENTS).map(name).collect()
}

/// Gives each unnamed input its shortest candidate that no other wants, where case does not count.
/// Those that even their folders do not tell apart are numbered, in the order of their paths.
fn name_the_rest(
    mut names: Vec<Option<String>>,
    candidates: &[Vec<String>],
    identities: &[Identity],
    mut taken: HashSet<String>,
) -> Vec<String> {
    let unnamed = |names: &[Option<String>]| -> Vec<usize> {
        (0..names.len()).filter(|&at| names[at].is_none()).collect()
    };
    let name_at_level = |level: usize| {
        let wanted = |at: usize| candidates[at][level].to_lowercase();
        let mut demand = HashMap::<String, usize>::new();
        unnamed(&names).into_iter().for_each(|at| *demand.entry(wanted(at)).or_default() += 1);
        for at in unnamed(&names) {
            if demand[&wanted(at)] == 1 && taken.insert(wanted(at)) {
                names[at] = Some(candidates[at][level].clone());
            }
        }
    };
    (0..=MAX_PARENTS).for_each(name_at_level);
    let mut rest = unnamed(&names);
    rest.sort_by_key(|&at| identities[at].keys()[0]);
    for at in rest {
        let mut numbered = (1..).map(|number| format!("{}_{number}", candidates[at][0]));
        names[at] = numbered.find(|name| taken.insert(name.to_lowercase()));
    }
    names.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path, paths: &[&str]) -> Vec<String> {
        assign(folder, &paths.iter().map(BatchInput::new).collect::<Vec<_>>()).unwrap()
    }

    fn fresh(paths: &[&str]) -> Vec<String> {
        names(tempfile::tempdir().unwrap().path(), paths)
    }

    #[test]
    fn subfolders_are_named_after_samples_and_never_escape() {
        let paths = ["a/S1/outs", "S2/outs/filtered_feature_bc_matrix.h5", "x/s1.v2.csv.gz"];
        assert_eq!(fresh(&paths), ["S1", "S2", "s1_v2"]);
        assert_eq!(fresh(&["q/a.tsv", "q/A.csv", "q/figures.csv"]), ["a_2", "A_1", "q_figures"]);
        let samples = ["../x", "..", "Con"].map(|name| BatchInput::new("q/all.h5ad").sample(name));
        let names = assign(tempfile::tempdir().unwrap().path(), &samples).unwrap();
        assert_eq!(names, ["x", "sample", "all_Con"]);
    }

    #[test]
    fn an_input_keeps_its_subfolder_in_any_order_and_company() {
        assert_eq!(fresh(&["ctrl/a.csv", "drug/a.csv"]), ["ctrl_a", "drug_a"]);
        assert_eq!(fresh(&["drug/a.csv", "ctrl/a.csv"]), ["drug_a", "ctrl_a"]);
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(names(folder.path(), &["ctrl/a.csv", "ctrl/b.csv"]), ["a", "b"]);
        assert_eq!(names(folder.path(), &["drug/a.csv", "drug/c.csv"]), ["drug_a", "c"]);
        assert_eq!(names(folder.path(), &["drug/a.csv", "ctrl/a.csv"]), ["drug_a", "a"]);
        assert!(assign(folder.path(), &["a.csv", "./a.csv"].map(BatchInput::new)).is_err());
    }
}
