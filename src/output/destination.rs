//! Where a job's table goes: a file, a stream, record batches, or a folder of parts.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::encoder::{Encoder, Encoding};
use super::folder::{Folder, Partitioning, partitions_without_values};
use super::table_writer::{Sink, TableWriter};
use super::text::FormulaGuard;
use crate::base::{Error, Result, os};
use crate::batch::{ColumnValues, Compression, Endings, Format, Kind, OutputSchema};
use crate::storage::{
    EarlierParts, FolderRules, Identity, Origin, OutputFile, PartSource, TableForm,
};

/// Where a table goes.
#[non_exhaustive]
pub enum Output<'a> {
    /// A file, which appears whole or not at all. Its name tells the format and the compression.
    Path(PathBuf),
    /// A folder, with one part for each input. It must be new, empty, or written by flipgame.
    Folder(PathBuf),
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
    /// A folder if the path ends in a separator, as in `results/`, and else a file.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if is_folder { Self::Folder(path) } else { Self::Path(path) }
    }

    /// The output's name in a message.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Path(path) | Self::Folder(path) => path.display().to_string(),
            Self::Stdout => "standard output".into(),
            _ => String::new(),
        }
    }

    /// The regular file that it would overwrite.
    pub(crate) fn identity(&self) -> Option<Identity> {
        match self {
            Self::Path(path) => Identity::of(path),
            Self::Stdout => Identity::of_open(&os::duplicate(&io::stdout()).ok()?.metadata().ok()?),
            _ => None,
        }
    }

    pub(crate) fn is_stdout(&self) -> bool {
        matches!(self, Self::Stdout)
            || matches!(self, Self::Path(path) if path == Path::new("/dev/stdout"))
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
    /// Begins CSV and TSV with a byte-order mark, which Excel needs to show accents.
    pub bom: bool,
    /// A board whose output row would be larger, counted as CSV without quotes, is a bad row.
    pub max_row_bytes: u64,
    /// With [`Output::Folder`]: the columns whose values name the `name=value` folders of the parts.
    pub partition_by: Vec<String>,
    /// With [`Output::Folder`]: keeps each finished part whose input and options are unchanged.
    pub resume: bool,
    /// With [`Output::Folder`]: keeps the parts of inputs that the job does not name.
    pub append: bool,
    /// With [`Output::Folder`]: removes the parts of inputs that the job does not name.
    pub overwrite: bool,
    /// A result replaces the input column of its name, which would otherwise become `input_NAME`.
    pub replace: bool,
}

impl OutputOptions {
    /// Whether they hold one that only [`Output::Folder`] can take.
    pub fn needs_folder(&self) -> bool {
        self.resume || self.append || self.overwrite || !self.partition_by.is_empty()
    }
}

impl Default for OutputOptions {
    fn default() -> Self {
        Self {
            format: None,
            formula_guard: FormulaGuard::Auto,
            bom: false,
            max_row_bytes: 64 << 20,
            partition_by: Vec::new(),
            resume: false,
            append: false,
            overwrite: false,
            replace: false,
        }
    }
}

/// What opening an output has to know about its job.
#[derive(Clone, Copy)]
pub(crate) struct Opening<'a> {
    pub(crate) may_be_page: bool,
    /// A dry run checks the options, and creates nothing.
    pub(crate) is_dry_run: bool,
    /// What the one part of a folder is made from, if the job writes no part for each input.
    pub(crate) origin: &'a Origin,
    pub(crate) summary: Option<&'a Path>,
}

enum Target<'a> {
    Table(TableWriter<'a>),
    Folder(Box<Folder>),
}

pub(crate) struct Destination<'a> {
    target: Target<'a>,
    pub(crate) format: Format,
    compression: Option<Compression>,
    guard: FormulaGuard,
    has_bom: bool,
    origin: Origin,
    /// Whether a folder gets one part, which ends with the job.
    has_one_part: bool,
    /// Whether carried columns go out with their types, not as text.
    pub(crate) is_typed: bool,
    /// Whether the job goes on if the reader of a pipe leaves, since it has other files to write.
    pub(crate) outlives_reader: bool,
}

/// The format and the compression that the options and the file's name ask for.
fn choose_format(
    output: &Output,
    options: &OutputOptions,
    may_be_page: bool,
) -> Result<(Format, Option<Compression>)> {
    let endings =
        if let Output::Path(path) = output { Endings::of(path) } else { Endings::default() };
    let is_folder = matches!(output, Output::Folder(_));
    let by_folder_name = || Endings::of(Path::new(&output.name())).format().filter(|_| is_folder);
    let format = options.format.or(endings.format()).or_else(by_folder_name).unwrap_or_default();
    let foreign = ["xlsx", "xls", "ods", "zip", "bz2", "xz", "feather", "arrow"];
    Err(if format == Format::Html && (is_folder || !may_be_page) {
        Error::usage("only summarize, census, values and the scores of grade write html, to a file")
            .help("write csv, tsv, jsonl or parquet")
    } else if options.format.is_none() && foreign.contains(&&endings.extension[..]) {
        Error::usage(format!("flipgame does not write .{} files", endings.extension))
            .help("end the name in .csv, .tsv, .jsonl or .parquet, and perhaps in .gz or .zst")
    } else if format == Format::Parquet && endings.compression.is_some() {
        Error::usage("Parquet is compressed inside, and nothing reads it compressed again")
            .help("end the name in .parquet")
    } else if !is_folder && options.needs_folder() {
        Error::usage("`resume`, `append`, `overwrite` and `partition_by` are for a folder of parts")
            .help("give `output` a name that ends in /")
    } else {
        return Ok((format, endings.compression));
    })
}

impl<'a> Destination<'a> {
    pub(crate) fn open(
        output: Output<'a>,
        options: &OutputOptions,
        opening: Opening,
    ) -> Result<Self> {
        let (format, compression) = choose_format(&output, options, opening.may_be_page)?;
        let rules = FolderRules {
            resumes: options.resume,
            earlier_parts: EarlierParts::from_options(options.append, options.overwrite)?,
            summary: opening.summary.map(PathBuf::from),
        };
        let is_typed = match output {
            #[cfg(feature = "arrow")]
            Output::Arrow(_) => true,
            _ => format == Format::Parquet,
        };
        let table = |sink| Target::Table(TableWriter::new(sink));
        let target = match output {
            _ if opening.is_dry_run => table(Sink::Discard),
            Output::Path(path) => table(Sink::File(OutputFile::create(&path)?)),
            Output::Stdout => table(Sink::File(OutputFile::stdout()?)),
            Output::Writer(writer) => table(Sink::Writer(writer)),
            #[cfg(feature = "arrow")]
            Output::Arrow(batches) => table(Sink::Arrow(batches)),
            Output::Discard => table(Sink::Discard),
            Output::Folder(path) => Target::Folder(Folder::new(path, rules)?.into()),
        };
        let destination = Self {
            target,
            format,
            compression,
            guard: options.formula_guard,
            has_bom: options.bom && matches!(format, Format::Csv | Format::Tsv),
            origin: opening.origin.clone(),
            has_one_part: false,
            is_typed,
            outlives_reader: false,
        };
        if format == Format::Parquet && destination.file().is_some_and(OutputFile::is_terminal) {
            return Err(Error::usage("Parquet is not text, and would garble the terminal")
                .help("name a file with `output`"));
        }
        Ok(destination)
    }

    pub(super) fn file(&self) -> Option<&OutputFile> {
        if let Target::Table(TableWriter { sink: Sink::File(file), .. }) = &self.target {
            Some(file)
        } else {
            None
        }
    }

    pub(crate) fn folder(&mut self) -> Option<&mut Folder> {
        if let Target::Folder(folder) = &mut self.target { Some(folder) } else { None }
    }

    fn encoding(&self, schema: &OutputSchema) -> Result<Encoding> {
        Ok(match &self.target {
            Target::Table(TableWriter { sink: Sink::Discard, .. }) => Encoding::Nothing,
            #[cfg(feature = "arrow")]
            Target::Table(TableWriter { sink: Sink::Arrow(_), .. }) => Encoding::Arrow {
                fields: schema.fields.clone(),
                schema: super::arrow::schema(schema),
            },
            #[cfg(feature = "parquet")]
            _ if self.format == Format::Parquet => {
                Encoding::Parquet(super::parquet::Setup::new(schema)?.into())
            }
            #[cfg(not(feature = "parquet"))]
            _ if self.format == Format::Parquet => {
                return Err(crate::batch::built_without_parquet());
            }
            _ => {
                let Self { format, guard, compression, has_bom, .. } = *self;
                Encoding::Text {
                    fields: schema.fields.clone(),
                    format,
                    guard,
                    compression,
                    has_bom,
                }
            }
        })
    }

    /// What the parts of one table must agree in.
    fn table_form(&self, schema: &OutputSchema) -> TableForm {
        let partitions = partitions_without_values(schema);
        let mut columns = Vec::new();
        for field in schema.fields.iter().filter(|field| field.kind != Kind::Members) {
            // In text, a carried column has no type of its own.
            let has_type = self.is_typed || field.kind != Kind::Carried;
            columns.push((&*field.name, has_type.then(|| field.type_name())));
        }
        let mut settings = schema.settings.clone();
        settings.add("columns", columns);
        settings.add("partition_by", &partitions);
        settings.add("format", self.format);
        settings.add("formula_guard", self.guard);
        if self.has_bom {
            settings.add("bom", true);
        }
        let extension = match self.format {
            Format::Tsv => "tsv",
            Format::Jsonl => "jsonl",
            Format::Parquet => "parquet",
            Format::Csv | Format::Html => "csv",
        };
        TableForm { settings: settings.hash(), extension, partitions }
    }

    /// Writes the header, or makes the folder ready. A folder gets parts for each of `sources`.
    pub(crate) fn start_with_sources(
        &mut self,
        schema: &OutputSchema,
        sources: &[PartSource],
    ) -> Result<Encoding> {
        let of_parts = self.encoding(&schema.without_partitions())?;
        let form = self.table_form(schema);
        match &mut self.target {
            Target::Table(table) => table.write_header(&of_parts)?,
            Target::Folder(folder) => folder.start(of_parts.clone(), &form, sources)?,
        }
        Ok(match schema.partitions.is_empty() {
            true => of_parts,
            false => Encoding::Partitioned(Partitioning::new(schema, of_parts).into()),
        })
    }

    pub(crate) fn start(&mut self, schema: &OutputSchema) -> Result<Encoding> {
        self.has_one_part = true;
        let source = PartSource { origin: self.origin.clone(), fingerprint: None };
        self.start_with_sources(schema, &[source])
    }

    /// Writes a whole text that is no table, such as a page.
    pub(crate) fn write_text(&mut self, text: &[u8]) -> Result<()> {
        match &mut self.target {
            Target::Table(table) => table.write_text(text, self.compression),
            Target::Folder(_) => Err(Error::usage("this output is one text, and has no parts")
                .help("name a file with `output`")),
        }
    }

    /// Writes what an encoder has sealed. In a folder the rows go to the parts of `input`.
    pub(crate) fn write(&mut self, encoder: &mut Encoder, input: usize) -> Result<()> {
        let written = match &mut self.target {
            Target::Table(table) => table.write(encoder),
            Target::Folder(folder) => folder.write(encoder, input),
        };
        self.unless_reader_left(written)
    }

    fn unless_reader_left(&self, written: Result<()>) -> Result<()> {
        written.or_else(|error| {
            if self.outlives_reader && error.is_closed_pipe() { Ok(()) } else { Err(error) }
        })
    }

    /// Writes rows at once, for a job that has no workers.
    pub(crate) fn write_rows(
        &mut self,
        encoding: &Encoding,
        columns: &[ColumnValues],
    ) -> Result<()> {
        let mut encoder = encoding.encoder();
        encoder.encode(columns)?;
        encoder.seal()?;
        self.write(&mut encoder, 0)
    }

    /// The cells that the formula guard has changed.
    pub(crate) fn guarded_cells(&self) -> u64 {
        match &self.target {
            Target::Table(table) => table.guarded,
            Target::Folder(folder) => folder.guarded,
        }
    }

    /// Writes the footer. Returns the file to commit, if there is one.
    pub(crate) fn finish(&mut self) -> Result<Option<OutputFile>> {
        match &mut self.target {
            Target::Folder(folder) if self.has_one_part => {
                folder.finish_input(0, None).map(|()| None)
            }
            Target::Folder(_) => Ok(None),
            Target::Table(table) => {
                let (finished, file) = (table.finish(), table.take_file());
                self.unless_reader_left(finished).map(|()| file)
            }
        }
    }

    /// Makes a folder's new parts its table. Nothing may fail after this but renaming a file.
    pub(crate) fn publish(&mut self) -> Result<()> {
        self.folder().map_or(Ok(()), Folder::publish)
    }
}
