//! Finds the members of JSON objects without copying them. `serde_json` parses all but the
//! flattest.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::base::simd::{find_16, window_of};
use crate::base::{Error, Result, literal};
use crate::batch::FieldKind;

/// The source of a key and of its value. The value is empty if it could not be read.
pub(crate) type Member = (Range<usize>, Range<usize>);

/// How deep `flat_members` follows objects inside objects.
const FLAT_DEPTH: usize = 8;

/// Reads an object of integers, strings without escapes and such objects. Returns where it ends.
#[inline]
pub(crate) fn flat_members(text: &[u8], at: usize, each: impl FnMut(Member)) -> Option<usize> {
    flat_object(text, at, FLAT_DEPTH, each)
}

#[inline(never)]
fn inner_end(text: &[u8], at: usize, depth: usize) -> Option<usize> {
    flat_object(text, at, depth.checked_sub(1)?, drop)
}

#[inline(always)]
fn flat_object(
    text: &[u8],
    mut at: usize,
    depth: usize,
    mut each: impl FnMut(Member),
) -> Option<usize> {
    let after = |at: usize, byte: u8| {
        (*text.get(at)? == byte).then(|| at + 1 + usize::from(text.get(at + 1) == Some(&b' ')))
    };
    at = after(at, b'{')?;
    loop {
        let key = at..string_end(text, at)?;
        at = after(key.end, b':')?;
        let end = match *text.get(at)? {
            b'"' => string_end(text, at)?,
            b'{' => inner_end(text, at, depth)?,
            _ => integer_end(text, at)?,
        };
        each((key, at..end));
        if *text.get(end)? == b'}' {
            return Some(end + 1);
        }
        at = after(end, b',')?;
    }
}

/// Where a string without escapes ends.
#[inline(always)]
pub(crate) fn string_end(text: &[u8], start: usize) -> Option<usize> {
    let mut end = start + 1;
    loop {
        let special = find_16(&window_of(text.get(end..)?), *b"\"\\", b' ');
        end += special.trailing_zeros() as usize;
        if special != 0 {
            return (text[start] == b'"' && *text.get(end)? == b'"').then_some(end + 1);
        }
    }
}

/// Where a whole number without a sign ends.
#[inline(always)]
pub(crate) fn integer_end(text: &[u8], start: usize) -> Option<usize> {
    let digits = text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits == 1 || (digits > 1 && text[start] != b'0')).then_some(start + digits)
}

/// Reads the object that fills a range of `text`.
pub(crate) fn members(text: &[u8], stretch: Range<usize>, members: &mut Vec<Member>) -> Result<()> {
    let parse = |object: &[u8], members: &mut Vec<Member>| {
        members.clear();
        let mut parser = serde_json::Deserializer::from_slice(object);
        let offset = object.as_ptr().addr().wrapping_sub(stretch.start);
        parser.deserialize_map(Members(members, offset)).and_then(|()| parser.end())
    };
    let object = &text[stretch.clone()];
    parse(object, members)
        .or_else(|_| parse(&with_finite_numbers(object), members))
        .map_err(invalid)
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. Numbers of their width let it be parsed.
fn with_finite_numbers(text: &[u8]) -> Vec<u8> {
    let (mut text, mut at, mut is_in_string) = (text.to_vec(), 0, false);
    while at < text.len() {
        let word = [&b"NaN"[..], b"Infinity"]
            .into_iter()
            .find(|word| !is_in_string && text[at..].starts_with(word));
        if let Some(word) = word
            .filter(|_| !text[..at].last().is_some_and(|before| b"0123456789.eE+".contains(before)))
        {
            text[at..at + word.len()].copy_from_slice(&b"0e000000"[..word.len()]);
        }
        is_in_string ^= text[at] == b'"';
        at += 1 + usize::from(text[at] == b'\\');
    }
    text
}

/// The byte range, inside `value`, of the value at the end of a path.
pub(crate) fn find(value: &[u8], path: &[String]) -> Option<Range<usize>> {
    let Some((step, rest)) = path.split_first() else { return Some(0..value.len()) };
    let mut named = None;
    let is_flat = flat_members(value, 0, |(key, inner)| {
        if value[key.start + 1..key.end - 1] == *step.as_bytes() {
            named = Some(inner);
        }
    })
    .is_some();
    let inner = if is_flat {
        named?
    } else if value.starts_with(b"[") {
        let finite = with_finite_numbers(value);
        let items: Vec<&RawValue> = serde_json::from_slice(&finite).ok()?;
        range_of(items[list_position(step, items.len())?], finite.as_ptr().addr())
    } else {
        let mut all = Vec::new();
        members(value, 0..value.len(), &mut all).ok()?;
        all.into_iter().rfind(|(key, _)| name_of(&value[key.clone()]) == *step)?.1
    };
    find(&value[inner.clone()], rest)
        .map(|found| inner.start + found.start..inner.start + found.end)
}

/// The item that a step of a path names in a list. A negative number counts from the end.
pub(crate) fn list_position(step: &str, len: usize) -> Option<usize> {
    let number: isize = step.parse().ok()?;
    let from = if number < 0 { len } else { 0 };
    from.checked_add_signed(number).filter(|&position| position < len)
}

/// A value as a field. Anything but a string stays its source.
pub(crate) fn field_of(source: &[u8]) -> Result<(Cow<'_, [u8]>, FieldKind)> {
    Ok(match source {
        [b'"', text @ .., b'"'] if !text.contains(&b'\\') => (text.into(), FieldKind::Text),
        [b'"', ..] => match serde_json::from_slice::<String>(source) {
            Ok(text) => (text.into_bytes().into(), FieldKind::Text),
            // UTF-8 cannot hold half of a surrogate pair, so such a string is carried as its
            // source.
            Err(_) if serde_json::from_slice::<&RawValue>(source).is_ok() => {
                (source.into(), FieldKind::Json)
            }
            Err(error) => return Err(invalid(error)),
        },
        b"null" | b"" => (Cow::default(), FieldKind::Null),
        _ => (source.into(), FieldKind::Json),
    })
}

/// A key with a broken escape keeps it as it is written.
pub(crate) fn name_of(key: &[u8]) -> String {
    match field_of(key) {
        Ok((name, FieldKind::Text)) => String::from_utf8_lossy(&name).into(),
        _ => String::from_utf8_lossy(&key[1..key.len() - 1]).into(),
    }
}

fn invalid(error: serde_json::Error) -> Error {
    let complaint = error.to_string();
    let complaint: String =
        complaint.split(" at line ").next().unwrap_or_default().chars().take(80).collect();
    Error::data(format!(
        "not a valid JSON object at byte {}: {}",
        error.column(),
        literal(complaint)
    ))
    .help("write each row on one line, such as {\"board\": \"++-\"}")
}

fn range_of(value: &RawValue, offset: usize) -> Range<usize> {
    let start = value.get().as_ptr().addr().wrapping_sub(offset);
    start..start + value.get().len()
}

/// Collects an object's members. The second field is the address that their offsets count from.
struct Members<'m>(&'m mut Vec<Member>, usize);

impl<'a> Visitor<'a> for Members<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key()? {
            let value = map.next_value();
            self.0.push((
                range_of(key, self.1),
                value.as_ref().map_or(0..0, |&value| range_of(value, self.1)),
            ));
            value?;
        }
        Ok(())
    }
}
