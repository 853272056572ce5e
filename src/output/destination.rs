//! The serial end of an output: its header, its rows in order, and its footer.

use std::io::{self, Write};
use std::path::PathBuf;

use super::compress::Compressor;
use super::encoder::{Encoder, Encoders, State};
use super::file::{Identity, OutputFile};
use super::guard::FormulaGuard;
use crate::base::{Buffer, Error, Result, os};
use crate::batch::{Compression, Endings, Format, Table, Values};

/// Where a table goes.
#[non_exhaustive]
pub enum Output<'a> {
    /// A file, which appears whole or not at all. Its name tells the format and the compression.
    Path(PathBuf),
    /// Standard output.
    Stdout,
    /// Takes the bytes of a file.
    Writer(&'a mut (dyn Write + Send)),
    /// Takes record batches. The first is empty, so that the schema is known even without rows.
    #[cfg(feature = "arrow")]
    Arrow(&'a mut Vec<arrow_array::RecordBatch>),
    /// Nowhere, for a job that is run for its summary or its scores.
    Discard,
}

impl Output<'_> {
    /// Its name in a message, and the regular file that it would overwrite.
    pub(crate) fn identity(&self) -> (String, Option<Identity>) {
        match self {
            Self::Path(path) => (path.display().to_string(), Identity::of(path)),
            Self::Stdout => (
                "standard output".into(),
                os::duplicate(&io::stdout())
                    .and_then(|file| file.metadata())
                    .ok()
                    .and_then(|file| Identity::of_open(&file)),
            ),
            _ => (String::new(), None),
        }
    }

    pub(crate) fn is_stdout(&self) -> bool {
        matches!(self, Self::Stdout)
            || matches!(self, Self::Path(path) if path == std::path::Path::new("/dev/stdout"))
    }
}

/// How to write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OutputOptions {
    /// The format. If `None` the file's name tells it, and else it is CSV.
    pub format: Option<Format>,
    /// Which cells are guarded against spreadsheets.
    pub formula_guard: FormulaGuard,
    /// A board whose output row would be larger, counted as CSV without quotes, is a bad row.
    pub max_row_bytes: u64,
}

impl Default for OutputOptions {
    fn default() -> Self {
        Self { format: None, formula_guard: FormulaGuard::Auto, max_row_bytes: 64 << 20 }
    }
}

pub(crate) struct Destination<'a> {
    /// `Discard` stands for a file too, once that is open.
    output: Output<'a>,
    pub(crate) file: Option<OutputFile>,
    pub(crate) format: Format,
    compression: Option<Compression>,
    guard: FormulaGuard,
    #[cfg(feature = "parquet")]
    parquet: Option<Box<super::parquet::FileWriter>>,
    /// The cells that the formula guard has changed.
    pub(crate) guarded: u64,
}

impl<'a> Destination<'a> {
    pub(crate) fn open(
        output: Output<'a>,
        options: &OutputOptions,
        may_be_page: bool,
    ) -> Result<Self> {
        let endings =
            if let Output::Path(path) = &output { Endings::of(path) } else { Endings::default() };
        let format = options.format.or(endings.format()).unwrap_or_default();
        let foreign = ["xlsx", "xls", "ods", "zip", "bz2", "xz", "feather", "arrow"];
        if format == Format::Html && !may_be_page {
            return Err(Error::usage("only summarize, census and the scores of grade write html")
                .help("write csv, tsv, jsonl or parquet"));
        } else if options.format.is_none() && foreign.contains(&&endings.extension[..]) {
            let error =
                Error::usage(format!("flipgame does not write .{} files", endings.extension));
            return Err(error.help(
                "end the name in .csv, .tsv, .jsonl or .parquet, and perhaps in .gz or .zst",
            ));
        } else if format == Format::Parquet && endings.compression.is_some() {
            return Err(Error::usage(
                "Parquet is compressed inside, and nothing reads it compressed again",
            )
            .help("end the name in .parquet"));
        }
        let (output, file) = match output {
            Output::Path(path) => (Output::Discard, Some(OutputFile::create(&path)?)),
            Output::Stdout => (Output::Discard, Some(OutputFile::stdout()?)),
            other => (other, None),
        };
        if format == Format::Parquet && file.as_ref().is_some_and(OutputFile::is_terminal) {
            return Err(Error::usage("Parquet is not text, and would garble the terminal")
                .help("name a file with `output`"));
        }
        let (compression, guard) = (endings.compression, options.formula_guard);
        Ok(Self {
            output,
            file,
            format,
            compression,
            guard,
            #[cfg(feature = "parquet")]
            parquet: None,
            guarded: 0,
        })
    }

    /// Whether carried columns go out with their types, not as text.
    pub(crate) fn is_typed(&self) -> bool {
        self.format == Format::Parquet
            || !matches!(self.output, Output::Discard | Output::Writer(_))
    }

    /// Writes the header.
    pub(crate) fn start(&mut self, table: &Table) -> Result<Encoders> {
        match &mut self.output {
            Output::Discard if self.file.is_none() => return Ok(Encoders::Nothing),
            #[cfg(feature = "arrow")]
            Output::Arrow(batches) => {
                let schema = super::arrow::schema(table);
                batches.push(arrow_array::RecordBatch::new_empty(schema.clone()));
                return Ok(Encoders::Arrow(table.fields.clone(), schema));
            }
            #[cfg(feature = "parquet")]
            _ if self.format == Format::Parquet => {
                let (writer, setup) = super::parquet::FileWriter::new(table)?;
                self.parquet = Some(writer.into());
                return Ok(Encoders::Parquet(setup));
            }
            #[cfg(not(feature = "parquet"))]
            _ if self.format == Format::Parquet => {
                return Err(crate::batch::built_without_parquet());
            }
            _ => {}
        }
        let mut header = super::text::TextEncoder::new(&table.fields, self.format, self.guard);
        header.header(&table.fields);
        self.guarded += header.guarded;
        self.write_text(&header.bytes)?;
        Ok(Encoders::Text(table.fields.clone(), self.format, self.guard, self.compression))
    }

    /// Writes text as it is, or as one compressed member.
    pub(crate) fn write_text(&mut self, plain: &[u8]) -> Result<()> {
        let Some(compression) = self.compression else { return self.write_bytes(plain) };
        let mut packed = Buffer::default();
        Compressor::new(compression).compress(plain, &mut packed)?;
        self.write_bytes(&packed)
    }

    fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        match (&mut self.file, &mut self.output) {
            (Some(file), _) => {
                file.write_all(bytes).map_err(|error| Error::output(error).in_file(file.name()))
            }
            (_, Output::Writer(writer)) => writer.write_all(bytes).map_err(Error::output),
            _ => Ok(()),
        }
    }

    /// Writes what an encoder has sealed.
    pub(crate) fn write(&mut self, encoder: &mut Encoder) -> Result<()> {
        match &mut encoder.0 {
            State::Nothing => {}
            State::Text(text, compressor, packed) => {
                self.guarded += std::mem::take(&mut text.guarded);
                self.write_bytes(if compressor.is_some() { packed } else { &text.bytes })?;
                text.bytes.truncate(0);
                packed.clear();
            }
            #[cfg(feature = "arrow")]
            State::Arrow(_, sealed) => {
                if let Output::Arrow(batches) = &mut self.output {
                    batches.append(sealed);
                }
            }
            #[cfg(feature = "parquet")]
            State::Parquet(_, sealed) => {
                if let Some(mut writer) = self.parquet.take_if(|_| !sealed.is_empty()) {
                    let bytes = writer.append(std::mem::take(sealed))?;
                    self.write_bytes(bytes)?;
                    bytes.clear();
                    self.parquet = Some(writer);
                }
            }
        }
        Ok(())
    }

    /// Writes rows at once, for a job that has no workers.
    pub(crate) fn write_rows(&mut self, encoders: &Encoders, columns: &[Values]) -> Result<()> {
        let mut encoder = encoders.make();
        encoder.encode(columns)?;
        encoder.seal()?;
        self.write(&mut encoder)
    }

    /// Writes the footer. A file is left to be committed.
    pub(crate) fn finish(&mut self) -> Result<()> {
        #[cfg(feature = "parquet")]
        if let Some(writer) = self.parquet.take() {
            self.write_bytes(&writer.finish()?)?;
        }
        match (&mut self.file, &mut self.output) {
            (Some(file), _) => {
                file.flush().map_err(|error| Error::output(error).in_file(file.name()))
            }
            (_, Output::Writer(writer)) => writer.flush().map_err(Error::output),
            _ => Ok(()),
        }
    }
}
