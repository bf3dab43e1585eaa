use std::fmt;

/// The value of one parameter of an analysis.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Parameter {
    /// It was not given, or does not apply.
    Unset,
    /// A switch.
    Flag(bool),
    /// A whole number.
    Integer(i128),
    /// A real number.
    Real(f64),
    /// A name.
    Text(String),
}

/// Numbers are equal by value, since a stored summary does not tell 2 from 2.0.
impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unset, Self::Unset) => true,
            (Self::Flag(a), Self::Flag(b)) => a == b,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Real(a), Self::Real(b)) => a == b,
            (Self::Integer(a), Self::Real(b)) | (Self::Real(b), Self::Integer(a)) => {
                *a as f64 == *b
            }
            (Self::Text(a), Self::Text(b)) => a == b,
            _ => false,
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => f.write_str("not set"),
            Self::Flag(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Real(value) => value.fmt(f),
            Self::Text(value) => write!(f, "`{value}`"),
        }
    }
}

macro_rules! parameter_from {
    ($($source:ty => $convert:expr,)*) => {$(
        impl From<$source> for Parameter {
            fn from(value: $source) -> Self {
                $convert(value)
            }
        }
    )*};
}

parameter_from! {
    bool => Self::Flag,
    usize => |value| Self::Integer(value as i128),
    u64 => |value| Self::Integer(i128::from(value)),
    i64 => |value| Self::Integer(i128::from(value)),
    f64 => Self::Real,
    String => Self::Text,
    &str => |value| Self::Text(String::from(value)),
}

impl<T: Into<Self>> From<Option<T>> for Parameter {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unset, Into::into)
    }
}

/// The settings that gave a result, under the names that a result folder's summary uses.
///
/// ```
/// use persist_topo::topo_core::Parameters;
///
/// let first = Parameters::default().with("mass", 0.1).with("norm", 2.0);
/// let second = first.clone().with("mass", 0.2);
/// let found = Parameters::disagreements(&[("a", &first), ("b", &second)]);
/// assert_eq!(found[0].to_string(), "mass is 0.1 for `a` but 0.2 for `b`");
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Parameters(Vec<(String, Parameter)>);

/// A parameter that has different values for two samples. It displays as a clause.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Disagreement {
    /// The parameter's name.
    pub parameter: String,
    /// The two samples' names.
    pub samples: [String; 2],
    /// Their values.
    pub values: [Parameter; 2],
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parameter, samples: [first, second], values: [a, b] } = self;
        write!(f, "{parameter} is {a} for `{first}` but {b} for `{second}`")
    }
}

impl Parameters {
    /// Appends a parameter, or replaces the one of that name.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Parameter>) -> Self {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value.into(),
            None => self.0.push((name.to_owned(), value.into())),
        }
        self
    }

    /// Adds each of the other's parameters, as [`with`](Self::with) does.
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        other.0.into_iter().fold(self, |all, (name, value)| all.with(&name, value))
    }

    /// The parameter of this name, if it is recorded.
    pub fn get(&self, name: &str) -> Option<&Parameter> {
        self.iter().find(|&(known, _)| known == name).map(|(_, value)| value)
    }

    /// The names and values, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Parameter)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// The first disagreement in each parameter, among the named samples that record it.
    /// Samples are free to differ in their `seed`.
    pub fn disagreements(samples: &[(&str, &Self)]) -> Vec<Disagreement> {
        let mut first_seen: Vec<(&str, &str, &Parameter)> = Vec::new();
        let mut found: Vec<Disagreement> = Vec::new();
        for &(sample, parameters) in samples {
            for (name, value) in parameters.iter().filter(|&(name, _)| name != "seed") {
                let Some(&(_, first, known)) = first_seen.iter().find(|seen| seen.0 == name) else {
                    first_seen.push((name, sample, value));
                    continue;
                };
                if known != value && found.iter().all(|earlier| earlier.parameter != name) {
                    found.push(Disagreement {
                        parameter: name.to_owned(),
                        samples: [first, sample].map(str::to_owned),
                        values: [known.clone(), value.clone()],
                    });
                }
            }
        }
        found
    }
}
