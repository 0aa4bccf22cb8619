//! The options that say how to read a file.

use super::choice::{choice, word};
use clap::Args;
use clap::builder::{PossibleValue, TypedValueParser};
use exact_hmm::read::{BlankLines, DateOrder, Decimal, Header, Quotes, ReadOptions, Separator};

#[derive(Args, Clone)]
pub struct ReadArgs {
    /// The column of observations, if there are several columns; repeat it for several responses
    #[arg(long, value_name = "NAME")]
    pub column: Vec<String>,
    /// The column that says which sequence a row belongs to, or several such as site,patient
    #[arg(long, value_name = "NAME")]
    pub id: Option<String>,
    /// Read each row as a sequence
    #[arg(long)]
    pub wide: bool,
    /// With --wide: the columns of observations, such as t1:t12 or jan,feb (default: all but the id)
    #[arg(long, value_name = "FIRST:LAST")]
    pub columns: Option<String>,
    /// With --wide: no column is an id, even if one looks like it
    #[arg(long)]
    pub no_id: bool,
    /// The column of times or dates to sort by; a skipped step is a missing value
    #[arg(long, value_name = "NAME")]
    pub time: Option<String>,
    /// The time between steps, such as 1, day, month or "2 weeks" (default: the smallest seen)
    #[arg(long, value_name = "STEP")]
    pub time_step: Option<String>,
    /// The column of binomial trials: one for all binomial responses, or one for each
    #[arg(long, value_name = "NAME")]
    pub trials: Vec<String>,
    /// The column of Poisson exposures: one for all Poisson responses, or one for each
    #[arg(long, value_name = "NAME")]
    pub exposure: Vec<String>,
    /// The column that says how many times each sequence occurred
    #[arg(long, value_name = "NAME")]
    pub frequency: Option<String>,
    /// The column of known states, by name or counted from 0, and empty where unknown
    #[arg(long, value_name = "NAME")]
    pub known: Option<String>,
    /// More spellings of a missing value, such as -99,?
    #[arg(long, value_name = "TEXT", value_delimiter = ',', allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// The sheet of a workbook (default: the first with data)
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The encoding of text that is not Unicode, such as windows-1252
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// What separates the values; with none, each character is a value
    #[arg(long, value_parser = separators())]
    pub separator: Option<Separator>,
    /// Whether a quote is an ordinary character, or may hold several lines that look like rows
    #[arg(long, value_parser = quotes())]
    pub quotes: Option<Quotes>,
    /// The number of rows above the table
    #[arg(long, value_name = "ROWS")]
    pub skip: Option<u32>,
    /// Whether the first row names the columns; if not, they are named 1, 2, 3 and so on
    #[arg(long, value_parser = headers())]
    pub header: Option<Header>,
    /// Whether a blank line between rows is a missing value or nothing
    #[arg(long, value_parser = blank_lines())]
    pub blank_lines: Option<BlankLines>,
    /// The decimal mark, for numbers such as 1,234
    #[arg(long, value_parser = decimals())]
    pub decimal: Option<Decimal>,
    /// Whether the day or the month comes first, for dates such as 01/02/2024
    #[arg(long, value_parser = date_orders())]
    pub date_order: Option<DateOrder>,
}

impl From<ReadArgs> for ReadOptions {
    fn from(args: ReadArgs) -> Self {
        Self {
            column: args.column.into_iter().next(),
            frequency: args.frequency,
            id: args.id,
            wide: args.wide,
            columns: args.columns,
            no_id: args.no_id,
            time: args.time,
            time_step: args.time_step,

            known: args.known,
            missing: args.missing,
            sheet: args.sheet,
            encoding: args.encoding,
            separator: args.separator,
            quotes: args.quotes,
            skip: args.skip,
            header: args.header,
            blank_lines: args.blank_lines,
            decimal: args.decimal,
            date_order: args.date_order,
            ..Self::default()
        }
    }
}

fn separators() -> impl TypedValueParser<Value = Separator> {
    choice([
        (Separator::Comma, PossibleValue::new("comma").alias(",")),
        (Separator::Semicolon, PossibleValue::new("semicolon").alias(";")),
        (Separator::Tab, PossibleValue::new("tab").aliases(["\t", "\\t"])),
        (Separator::Pipe, PossibleValue::new("pipe").alias("|")),
        (Separator::Space, PossibleValue::new("space").alias(" ")),
        (Separator::None, PossibleValue::new("none")),
    ])
}

fn quotes() -> impl TypedValueParser<Value = Quotes> {
    choice([
        (Quotes::Literal, word("literal", "It is a character like any other")),
        (
            Quotes::Multiline,
            word("multiline", "It opens a cell, which may go on over several lines"),
        ),
    ])
}

fn headers() -> impl TypedValueParser<Value = Header> {
    choice([
        (Header::Yes, word("yes", "The first row holds names")),
        (Header::No, word("no", "The first row holds data")),
    ])
}

fn blank_lines() -> impl TypedValueParser<Value = BlankLines> {
    choice([
        (BlankLines::Gap, word("gap", "A missing value")),
        (BlankLines::Skip, word("skip", "Nothing")),
    ])
}

fn decimals() -> impl TypedValueParser<Value = Decimal> {
    choice([(Decimal::Point, word("point", "1,234.5")), (Decimal::Comma, word("comma", "1.234,5"))])
}

fn date_orders() -> impl TypedValueParser<Value = DateOrder> {
    choice([
        (DateOrder::Dmy, word("dmy", "Day, month, year")),
        (DateOrder::Mdy, word("mdy", "Month, day, year")),
        (DateOrder::Ymd, word("ymd", "Year of two digits, month, day")),
    ])
}
