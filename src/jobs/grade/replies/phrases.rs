//! The few English words and sentences that grading understands. `docs/grading.md` lists them.

use crate::game::Outcome;

/// Words that may negate, hedge or merely quote the answer in their clause.
const DOUBTS: &str = "not no never cannot neither nor or either if whether unless maybe perhaps \
    possibly might could avoid wrong incorrect bad mistake blunder fails loses losing except \
    instead second other opponent example format like impossible doubt unlikely unsure false \
    suppose guess";
/// Words that may take back an answer that came before them.
const RETRACTIONS: &str = "wrong incorrect mistake blunder actually wait instead oops scratch \
    maybe perhaps unsure kidding";

/// The phrases that may come before a move or a list of moves.
const LEAD_INS: [&str; 13] = [
    "i play",
    "i choose",
    "i would play",
    "my move",
    "the move",
    "the best move",
    "best move",
    "the winning move",
    "a winning move",
    "the next board",
    "the next boards",
    "the moves",
    "move",
];

const PLAYERS: [&str; 7] = [
    "the first player",
    "the player to move",
    "the starting player",
    "the current player",
    "player 1",
    "you",
    "i",
];
const WINS: [&str; 7] = [
    "win",
    "wins",
    "will win",
    "can win",
    "can force a win",
    "can guarantee a win",
    "has a winning strategy",
];
const LOSES: [&str; 7] = [
    "lose",
    "loses",
    "will lose",
    "cannot win",
    "cannot force a win",
    "cannot guarantee a win",
    "has no winning strategy",
];

fn has_word(text: &str, words: &str) -> bool {
    let mut found = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1);
    found.any(|word| words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word)))
}

fn is_doubtful(clause: &str) -> bool {
    has_word(clause, DOUBTS)
        || ["?", "n't", "n’t", "layer 2"].iter().any(|mark| clause.contains(mark))
}

/// Whether the words around an answer leave it in doubt.
pub(crate) fn casts_doubt(before: &str, after: &str) -> bool {
    // A line that leads up to the answer, such as "Avoid this:", belongs to its clause.
    let lead = before.trim_end_matches(|c: char| !c.is_alphanumeric() && !".!?".contains(c));
    let lead = lead.rsplit(['.', '!', '\n']).next().unwrap_or(lead);
    let lead = [" so ", "herefore", " hence ", " thus "]
        .iter()
        .fold(lead, |lead, turn| lead.rsplit(turn).next().unwrap_or(lead));
    let tail = after.split(['.', '!', '\n']).next().unwrap_or(after);
    let tail = without_reason(tail);
    let next_word = after.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    is_doubtful(lead)
        || is_doubtful(tail)
        || has_word(after, RETRACTIONS)
        || next_word.is_some_and(|word| has_word(word, "or not no"))
}

/// An answer without the "because …" after it.
pub(crate) fn without_reason(claim: &str) -> &str {
    let end = [" because ", " since "].iter().filter_map(|word| claim.find(word)).min();
    claim[..end.unwrap_or(claim.len())].trim_end_matches(',')
}

/// The rest of a sentence such as "The best move is …".
pub(crate) fn after_lead_in(sentence: &str) -> impl Iterator<Item = &str> {
    LEAD_INS.iter().filter_map(move |lead| {
        let (start, rest) = sentence.split_at_checked(lead.len())?;
        let rest = [" is", " are"].iter().find_map(|verb| rest.strip_prefix(verb)).unwrap_or(rest);
        (start.eq_ignore_ascii_case(lead) && rest.starts_with([' ', ':']))
            .then(|| rest.trim_start_matches([' ', ':']))
    })
}

/// The outcome that a whole sentence such as "No, the first player cannot win" states.
pub(crate) fn stated_outcome(sentence: &str) -> Option<Outcome> {
    let sentence = sentence.to_lowercase().replace("can't", "cannot").replace("can not", "cannot");
    let (reply, claim) = match sentence.split_once([',', '.']) {
        Some(("yes", claim)) => (Some(Outcome::Win), claim.trim()),
        Some(("no", claim)) => (Some(Outcome::Lose), claim.trim()),
        _ => (None, &sentence[..]),
    };
    let verbs = PLAYERS.iter().filter_map(|player| claim.strip_prefix(player)?.strip_prefix(' '));
    let verb = verbs.chain(claim.strip_prefix("it is a ")).next()?;
    let outcome = match verb {
        _ if WINS.contains(&verb) => Outcome::Win,
        _ if LOSES.contains(&verb) || verb == "loss" => Outcome::Lose,
        _ => return None,
    };
    reply.is_none_or(|reply| reply == outcome).then_some(outcome)
}
