//! The keywords of the calls on one board. These come by the million, so serde reads them directly.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// A struct of options from keywords with the names of its fields. `None` means the default.
pub(crate) fn from_keywords<T: DeserializeOwned + Default>(
    given: Option<&Bound<PyDict>>,
) -> PyResult<T> {
    let Some(given) = given else { return Ok(T::default()) };
    let mut fields = Map::new();
    for (name, value) in given.iter().filter(|(_, value)| !value.is_none()) {
        fields.insert(name.extract()?, json_of(&value)?);
    }
    T::deserialize(&fields).map_err(|error| {
        // serde does not say which field was wrong, so each is tried alone.
        let is_wrong = |(name, value): &(&String, &Value)| {
            T::deserialize(Map::from_iter([((*name).clone(), (*value).clone())])).is_err()
        };
        let name = fields.iter().find(is_wrong).map_or("", |(name, _)| name);
        let cause = error.to_string();
        if cause.starts_with("unknown field") {
            PyTypeError::new_err(format!("unexpected keyword argument {name:?}"))
        } else {
            PyValueError::new_err(format!("{name}=: {cause}"))
        }
    })
}

fn json_of(value: &Bound<PyAny>) -> PyResult<Value> {
    if let Ok(flag) = value.extract::<bool>() {
        return Ok(flag.into());
    } else if let Ok(number) = value.extract::<u64>() {
        return Ok(number.into());
    }
    match value.extract::<f64>() {
        Ok(number) if number.fract() == 0.0 && number >= 0.0 => Ok((number as u64).into()),
        _ => Ok(value.str()?.to_string().into()),
    }
}
