//! Where a job's table goes: a file, a stream, record batches, or a folder of parts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::encoding::{Encoder, Encoding};
use super::folder::Folder;
use super::options::{Output, OutputOptions};
use super::partition::{Partitioning, partitions_without_values};
use crate::base::{Error, Result};
use crate::batch::{ColumnValues, Kind, OutputSchema};
use crate::formats::format::Format;
use crate::formats::table_writer;
use crate::formats::text::output::TextStyle;
use crate::formats::writing::{Sink, SinkTarget, TableWriter};
use crate::storage::{
    Compression, Extensions, FolderRules, InputChanges, Origin, OutputFile, PartSource,
    TableSignature, WriteMode,
};

/// What opening an output has to know about its job.
#[derive(Clone, Copy)]
pub(crate) struct OutputContext<'a> {
    pub(crate) allows_html: bool,
    /// A dry run checks the options, and creates nothing.
    pub(crate) is_dry_run: bool,
    pub(crate) reads_raw_files: bool,
    /// What the one part of a folder is made from, if the job writes no part for each input.
    pub(crate) origin: &'a Origin,
    pub(crate) summary: Option<&'a Path>,
}

enum OpenOutput<'a> {
    Table(Sink<'a>),
    Folder(Box<Folder>),
}

pub(crate) struct Destination<'a> {
    opened: OpenOutput<'a>,
    pub(crate) format: Format,
    style: TextStyle,
    /// `None` until the columns are known, and for rows that are not kept.
    writer: Option<Arc<dyn TableWriter>>,
    origin: Origin,
    /// Whether a folder gets one part, which ends with the job.
    has_one_part: bool,
    /// Whether carried columns are written with their types, not as text.
    pub(crate) is_typed: bool,
    /// Whether the job goes on if the reader of a pipe leaves, since it has other files to write.
    pub(crate) outlives_reader: bool,
}

/// The format and the compression that the options and the file's name ask for.
fn choose_format(
    output: &Output,
    options: &OutputOptions,
    allows_html: bool,
) -> Result<(Format, Option<Compression>)> {
    let extensions =
        if let Output::Path(path) = output { Extensions::of(path) } else { Extensions::default() };
    let is_folder = matches!(output, Output::Folder(_));
    let by_folder_name =
        || Format::named_by(&Extensions::of(Path::new(&output.name()))).filter(|_| is_folder);
    let format = options
        .format
        .or(Format::named_by(&extensions))
        .or_else(by_folder_name)
        .unwrap_or_default();
    let foreign = ["xlsx", "xls", "ods", "zip", "bz2", "xz", "feather", "arrow"];
    Err(if format == Format::Html && (is_folder || !allows_html) {
        Error::usage("only a small table, such as a report, is written as html, and only to a file")
            .help("write csv, tsv, jsonl or parquet")
    } else if options.format.is_none() && foreign.contains(&&extensions.extension[..]) {
        Error::usage(format!("flipgame does not write .{} files", extensions.extension))
            .help("end the name in .csv, .tsv, .jsonl or .parquet, and perhaps in .gz or .zst")
    } else if format.is_typed() && extensions.compression.is_some() {
        Error::usage("Parquet is compressed inside, and nothing reads it compressed again")
            .help("end the name in .parquet")
    } else if !is_folder && options.needs_folder() {
        Error::usage("`resume`, `append`, `update`, `overwrite` and `partition_by` are for a folder of parts")
            .help("give `output` a name that ends in /")
    } else {
        return Ok((format, extensions.compression));
    })
}

impl<'a> Destination<'a> {
    pub(crate) fn open(
        output: Output<'a>,
        options: &OutputOptions,
        context: OutputContext,
    ) -> Result<Self> {
        let (format, compression) = choose_format(&output, options, context.allows_html)?;
        let rules = FolderRules {
            resumes: options.resume,
            mode: WriteMode::from_options(options.append, options.update, options.overwrite)?,
            skips_check: context.reads_raw_files,
            summary: context.summary.map(PathBuf::from),
        };
        let is_typed = match output {
            #[cfg(feature = "arrow")]
            Output::Arrow(_) => true,
            _ => format.is_typed(),
        };
        let table = |target| OpenOutput::Table(Sink::new(target));
        let opened = match output {
            Output::Folder(path) => OpenOutput::Folder(Folder::new(path, rules)?.into()),
            _ if context.is_dry_run => table(SinkTarget::Discard),
            Output::Path(path) => table(SinkTarget::File(OutputFile::create(&path)?)),
            Output::Stdout => table(SinkTarget::File(OutputFile::stdout()?)),
            Output::Writer(writer) => table(SinkTarget::Writer(writer)),
            #[cfg(feature = "arrow")]
            Output::Arrow(batches) => table(SinkTarget::Arrow(batches)),
            Output::Discard => table(SinkTarget::Discard),
        };
        let destination = Self {
            opened,
            format,
            style: TextStyle {
                compression,
                guard: options.formula_guard,
                has_bom: options.bom && format.is_delimited(),
            },
            writer: None,
            origin: context.origin.clone(),
            has_one_part: false,
            is_typed,
            outlives_reader: false,
        };
        if format.is_typed() && destination.file().is_some_and(OutputFile::is_terminal) {
            return Err(Error::usage("Parquet is not text, and would garble the terminal")
                .help("name a file with `output`"));
        }
        Ok(destination)
    }

    pub(crate) fn file(&self) -> Option<&OutputFile> {
        if let OpenOutput::Table(Sink { target: SinkTarget::File(file), .. }) = &self.opened {
            Some(file)
        } else {
            None
        }
    }

    pub(crate) fn folder(&mut self) -> Option<&mut Folder> {
        if let OpenOutput::Folder(folder) = &mut self.opened { Some(folder) } else { None }
    }

    fn writer_of(&self, schema: &OutputSchema) -> Result<Option<Arc<dyn TableWriter>>> {
        match &self.opened {
            OpenOutput::Table(Sink { target: SinkTarget::Discard, .. }) => Ok(None),
            #[cfg(feature = "arrow")]
            OpenOutput::Table(Sink { target: SinkTarget::Arrow(_), .. }) => {
                Ok(Some(Arc::new(crate::formats::arrow::writer::BatchWriter::new(schema))))
            }
            _ => table_writer(self.format, schema, self.style).map(Some),
        }
    }

    /// What the parts of one table must agree in.
    fn table_signature(&self, schema: &OutputSchema, expects_rows: bool) -> TableSignature {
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
        settings.add("formula_guard", self.style.guard);
        if self.style.has_bom {
            settings.add("bom", true);
        }
        let extension = self.format.extensions()[0];
        TableSignature { settings: settings.text().into(), extension, partitions, expects_rows }
    }

    /// The one source of a job that writes a single part.
    pub(crate) fn own_source(&self) -> PartSource {
        PartSource {
            origin: self.origin.clone(),
            fingerprint: None,
            fingerprint_of_version_2: None,
        }
    }

    /// What the job would do with the inputs of its folder, if it writes to one.
    pub(crate) fn preview(
        &self,
        schema: &OutputSchema,
        sources: &[PartSource],
        expects_rows: bool,
    ) -> Result<Option<InputChanges>> {
        let OpenOutput::Folder(folder) = &self.opened else { return Ok(None) };
        folder.preview(&self.table_signature(schema, expects_rows), sources).map(Some)
    }

    /// Writes the header, or makes the folder ready. A folder gets parts for each of `sources`.
    pub(crate) fn start_with_sources(
        &mut self,
        schema: &OutputSchema,
        sources: &[PartSource],
        expects_rows: bool,
    ) -> Result<Encoding> {
        self.writer = self.writer_of(&schema.without_partitions())?;
        let Some(writer) = self.writer.clone() else { return Ok(Encoding::Nothing) };
        let signature = self.table_signature(schema, expects_rows);
        match &mut self.opened {
            OpenOutput::Table(sink) => writer.write_header(sink)?,
            OpenOutput::Folder(folder) => folder.start(writer.clone(), &signature, sources)?,
        }
        Ok(if schema.partitions.is_empty() {
            Encoding::Whole(writer)
        } else {
            Encoding::Partitioned(Partitioning::new(schema, writer).into())
        })
    }

    pub(crate) fn start(&mut self, schema: &OutputSchema) -> Result<Encoding> {
        self.has_one_part = true;
        self.start_with_sources(schema, &[self.own_source()], true)
    }

    /// Writes a whole text that is no table, such as a page.
    pub(crate) fn write_text(&mut self, text: &[u8]) -> Result<()> {
        match &mut self.opened {
            OpenOutput::Table(sink) => sink.write_text(text, self.style.compression),
            OpenOutput::Folder(_) => Err(Error::usage("this output is one text, and has no parts")
                .help("name a file with `output`")),
        }
    }

    /// Writes what an encoder has sealed. In a folder the rows go to the parts of `input`.
    pub(crate) fn write(&mut self, encoder: &mut Encoder, input: usize) -> Result<()> {
        let written = match &mut self.opened {
            OpenOutput::Table(sink) => encoder.write_to(sink),
            OpenOutput::Folder(folder) => folder.write(encoder, input),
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

    /// The fields that the formula guard has changed.
    pub(crate) fn guarded_fields(&self) -> u64 {
        match &self.opened {
            OpenOutput::Table(sink) => sink.guarded,
            OpenOutput::Folder(folder) => folder.guarded,
        }
    }

    /// Writes the footer. Returns the file to commit, if there is one.
    pub(crate) fn finish(&mut self) -> Result<Option<OutputFile>> {
        match &mut self.opened {
            OpenOutput::Folder(folder) if self.has_one_part => {
                folder.finish_input(0, Vec::new()).map(|()| None)
            }
            OpenOutput::Folder(_) => Ok(None),
            OpenOutput::Table(sink) => {
                let footer =
                    self.writer.as_ref().map_or(Ok(()), |writer| writer.write_footer(sink));
                let finished = footer.and_then(|()| sink.flush());
                let file = sink.take_file();
                self.unless_reader_left(finished).map(|()| file)
            }
        }
    }

    /// Makes a folder's new parts its table. Nothing may fail after this but renaming a file.
    pub(crate) fn publish(&mut self) -> Result<()> {
        self.folder().map_or(Ok(()), Folder::publish)
    }
}
