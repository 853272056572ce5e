//! The file that lets `values` go on from where an earlier run stopped. `docs/internals/formats.md`
//! describes its format.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use flate2::{CrcReader, CrcWriter};
use serde::{Deserialize, Serialize};

use crate::base::{Error, Result};
use crate::game::Rules;
use crate::game::values::ValueVec;
use crate::storage::OutputFile;

const FORMAT: &str = "flipgame values checkpoint";
const VERSION: u32 = 1;
const MAX_HEADER_BYTES: u64 = 4096;
const CHECKSUM_BYTES: u64 = 4;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// The pause between two saves is this many times as long as a save, so that saving costs little.
const PAUSE_PER_SAVE: u32 = 30;
/// Values of two bytes are converted this many at a time.
const PIECE: usize = 1 << 16;

/// The first line of the file.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    rules: String,
    #[serde(default)]
    values: u64,
    #[serde(default)]
    bytes_per_value: u64,
}

pub(super) struct Checkpoint<'a> {
    path: &'a Path,
    rules: &'a Rules,
    saved_values: usize,
    next_save: Instant,
}

impl<'a> Checkpoint<'a> {
    /// Also returns the values that the file holds, if there is one.
    pub(super) fn open(path: &'a Path, rules: &'a Rules) -> Result<(Self, Option<ValueVec>)> {
        let known = match File::open(path) {
            Ok(file) => read(file, rules).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io("read", error)),
        };
        let known = known.map_err(|error| error.in_file(&path.display().to_string()))?;
        // A path that cannot be written should fail now, and not after hours of work.
        drop(OutputFile::create(path)?);
        let saved_values = known.as_ref().map_or(0, ValueVec::len);
        Ok((Self { path, rules, saved_values, next_save: Instant::now() + SHORTEST_PAUSE }, known))
    }

    pub(super) fn save_if_due(&mut self, values: &ValueVec, checked: usize) -> Result<()> {
        if Instant::now() < self.next_save { Ok(()) } else { self.save(values, checked) }
    }

    /// Replaces the file with the first `checked` values, unless it has them already.
    pub(super) fn save(&mut self, values: &ValueVec, checked: usize) -> Result<()> {
        if checked <= self.saved_values {
            return Ok(());
        }
        let (started, mut file) = (Instant::now(), OutputFile::create(self.path)?);
        let written = write(&mut file, self.rules, values, checked);
        written.map_err(|error| Error::io("write", error).in_file(file.name()))?;
        OutputFile::commit_all(vec![file])?;
        self.saved_values = checked;
        self.next_save = Instant::now() + SHORTEST_PAUSE.max(started.elapsed() * PAUSE_PER_SAVE);
        Ok(())
    }
}

fn write(file: &mut OutputFile, rules: &Rules, values: &ValueVec, count: usize) -> io::Result<()> {
    let header = Header {
        format: FORMAT.into(),
        version: VERSION,
        rules: rules.to_string(),
        values: count as u64,
        bytes_per_value: values.bytes_per_value() as u64,
    };
    let mut summed = CrcWriter::new(file);
    summed.write_all(format!("{}\n", serde_json::to_string(&header)?).as_bytes())?;
    match values {
        ValueVec::Narrow(values) => summed.write_all(&values[..count])?,
        ValueVec::Wide(values) => {
            for piece in values[..count].chunks(PIECE) {
                summed.write_all(&Vec::from_iter(
                    piece.iter().flat_map(|value| value.to_le_bytes()),
                ))?;
            }
        }
    }
    let checksum = summed.crc().sum();
    summed.into_inner().write_all(&checksum.to_le_bytes())
}

fn read(file: File, rules: &Rules) -> Result<ValueVec> {
    let refuse = |cause: String| Error::data(cause).help("name another `checkpoint`");
    let damaged = || Error::data("the checkpoint is damaged").help("delete it to start again");
    let unreadable = |error| Error::io("read", error);
    let size = file.metadata().map_err(unreadable)?.len();
    let mut summed = CrcReader::new(BufReader::new(file));
    let mut line = Vec::new();
    (&mut summed).take(MAX_HEADER_BYTES).read_until(b'\n', &mut line).map_err(unreadable)?;
    let header = serde_json::from_slice::<Header>(&line).ok();
    let Some(header) = header.filter(|header| header.format == FORMAT) else {
        return Err(refuse("it is not a checkpoint of flipgame's values".into()));
    };
    let table_bytes = header.values.checked_mul(header.bytes_per_value);
    if header.version != VERSION {
        return Err(refuse(format!(
            "the checkpoint has format version {}, and this flipgame reads version {VERSION}",
            header.version
        )));
    } else if header.rules != rules.to_string() {
        let saved = crate::base::quoted(&header.rules);
        return Err(refuse(format!("the checkpoint is for the rules {saved}, not {rules}")));
    } else if header.values == 0
        || !(1..=2).contains(&header.bytes_per_value)
        || table_bytes != size.checked_sub(line.len() as u64 + CHECKSUM_BYTES)
    {
        return Err(damaged());
    }
    let values = read_values(&mut summed, &header).map_err(unreadable)?;
    let (expected, mut checksum) = (summed.crc().sum(), [0; CHECKSUM_BYTES as usize]);
    summed.read_exact(&mut checksum).map_err(unreadable)?;
    if u32::from_le_bytes(checksum) == expected { Ok(values) } else { Err(damaged()) }
}

fn read_values(file: &mut impl Read, header: &Header) -> io::Result<ValueVec> {
    let count = header.values as usize;
    let mut bytes = Vec::new();
    if header.bytes_per_value == 1 {
        bytes.try_reserve_exact(count)?;
        file.take(header.values).read_to_end(&mut bytes)?;
        return Ok(ValueVec::Narrow(bytes));
    }
    let mut values = Vec::new();
    values.try_reserve_exact(count)?;
    while values.len() < count {
        bytes.resize(2 * PIECE.min(count - values.len()), 0);
        file.read_exact(&mut bytes)?;
        values.extend(bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)));
    }
    Ok(ValueVec::Wide(values))
}
