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
use crate::formats::writing::{Channel, Sink, TableWriter};
use crate::storage::{
    Compression, EarlierParts, Endings, FolderRules, Origin, OutputFile, PartSource, TableForm,
};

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

enum OpenOutput<'a> {
    Table(Sink<'a>),
    Folder(Box<Folder>),
}

pub(crate) struct Destination<'a> {
    store: OpenOutput<'a>,
    pub(crate) format: Format,
    style: TextStyle,
    /// `None` until the columns are known, and for rows that are not kept.
    writer: Option<Arc<dyn TableWriter>>,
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
    let by_folder_name =
        || Format::named_by(&Endings::of(Path::new(&output.name()))).filter(|_| is_folder);
    let format =
        options.format.or(Format::named_by(&endings)).or_else(by_folder_name).unwrap_or_default();
    let foreign = ["xlsx", "xls", "ods", "zip", "bz2", "xz", "feather", "arrow"];
    Err(if format == Format::Html && (is_folder || !may_be_page) {
        Error::usage("only a small table, such as a report, is written as html, and only to a file")
            .help("write csv, tsv, jsonl or parquet")
    } else if options.format.is_none() && foreign.contains(&&endings.extension[..]) {
        Error::usage(format!("flipgame does not write .{} files", endings.extension))
            .help("end the name in .csv, .tsv, .jsonl or .parquet, and perhaps in .gz or .zst")
    } else if format.is_typed() && endings.compression.is_some() {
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
            _ => format.is_typed(),
        };
        let table = |channel| OpenOutput::Table(Sink::new(channel));
        let store = match output {
            _ if opening.is_dry_run => table(Channel::Discard),
            Output::Path(path) => table(Channel::File(OutputFile::create(&path)?)),
            Output::Stdout => table(Channel::File(OutputFile::stdout()?)),
            Output::Writer(writer) => table(Channel::Writer(writer)),
            #[cfg(feature = "arrow")]
            Output::Arrow(batches) => table(Channel::Arrow(batches)),
            Output::Discard => table(Channel::Discard),
            Output::Folder(path) => OpenOutput::Folder(Folder::new(path, rules)?.into()),
        };
        let destination = Self {
            store,
            format,
            style: TextStyle {
                compression,
                guard: options.formula_guard,
                has_bom: options.bom && format.is_delimited(),
            },
            writer: None,
            origin: opening.origin.clone(),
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
        if let OpenOutput::Table(Sink { channel: Channel::File(file), .. }) = &self.store {
            Some(file)
        } else {
            None
        }
    }

    pub(crate) fn folder(&mut self) -> Option<&mut Folder> {
        if let OpenOutput::Folder(folder) = &mut self.store { Some(folder) } else { None }
    }

    fn writer_of(&self, schema: &OutputSchema) -> Result<Option<Arc<dyn TableWriter>>> {
        match &self.store {
            OpenOutput::Table(Sink { channel: Channel::Discard, .. }) => Ok(None),
            #[cfg(feature = "arrow")]
            OpenOutput::Table(Sink { channel: Channel::Arrow(_), .. }) => {
                Ok(Some(Arc::new(crate::formats::arrow::writer::BatchWriter::new(schema))))
            }
            _ => table_writer(self.format, schema, self.style).map(Some),
        }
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
        settings.add("formula_guard", self.style.guard);
        if self.style.has_bom {
            settings.add("bom", true);
        }
        let extension = self.format.extensions()[0];
        TableForm { settings: settings.hash(), extension, partitions }
    }

    /// Writes the header, or makes the folder ready. A folder gets parts for each of `sources`.
    pub(crate) fn start_with_sources(
        &mut self,
        schema: &OutputSchema,
        sources: &[PartSource],
    ) -> Result<Encoding> {
        self.writer = self.writer_of(&schema.without_partitions())?;
        let Some(writer) = self.writer.clone() else { return Ok(Encoding::Nothing) };
        let form = self.table_form(schema);
        match &mut self.store {
            OpenOutput::Table(sink) => writer.write_header(sink)?,
            OpenOutput::Folder(folder) => folder.start(writer.clone(), &form, sources)?,
        }
        Ok(match schema.partitions.is_empty() {
            true => Encoding::Whole(writer),
            false => Encoding::Partitioned(Partitioning::new(schema, writer).into()),
        })
    }

    pub(crate) fn start(&mut self, schema: &OutputSchema) -> Result<Encoding> {
        self.has_one_part = true;
        let source = PartSource { origin: self.origin.clone(), fingerprint: None };
        self.start_with_sources(schema, &[source])
    }

    /// Writes a whole text that is no table, such as a page.
    pub(crate) fn write_text(&mut self, text: &[u8]) -> Result<()> {
        match &mut self.store {
            OpenOutput::Table(sink) => sink.write_text(text, self.style.compression),
            OpenOutput::Folder(_) => Err(Error::usage("this output is one text, and has no parts")
                .help("name a file with `output`")),
        }
    }

    /// Writes what an encoder has sealed. In a folder the rows go to the parts of `input`.
    pub(crate) fn write(&mut self, encoder: &mut Encoder, input: usize) -> Result<()> {
        let written = match &mut self.store {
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
        match &self.store {
            OpenOutput::Table(sink) => sink.guarded,
            OpenOutput::Folder(folder) => folder.guarded,
        }
    }

    /// Writes the footer. Returns the file to commit, if there is one.
    pub(crate) fn finish(&mut self) -> Result<Option<OutputFile>> {
        match &mut self.store {
            OpenOutput::Folder(folder) if self.has_one_part => {
                folder.finish_input(0, None).map(|()| None)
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
