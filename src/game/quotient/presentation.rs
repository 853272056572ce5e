//! A quotient as papers give it: generators, and the relations between their products.

use serde::Serialize;

use super::monoid::Quotient;
use crate::base::{Error, Result};

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// A word is a product of generators, such as `aab`. The empty word is the identity.
#[derive(Debug, Serialize)]
pub(crate) struct Presentation {
    generators: Vec<char>,
    /// Replacing a first word by its second, again and again, ends at one word for each element.
    relations: Vec<[String; 2]>,
    losing: Vec<String>,
    /// The word of each run, from length 0 on.
    runs: Vec<String>,
}

impl Presentation {
    /// `quotient` must be the one of the runs of up to `up_to` cells.
    pub(crate) fn of(quotient: &Quotient, up_to: usize) -> Result<Self> {
        let elements = generators(quotient);
        if elements.len() > LETTERS.len() {
            let cause = format!("the quotient has more than {} generators", LETTERS.len());
            return Err(Error::limit(cause).help("lower `up_to`"));
        }
        let generators: Vec<char> = LETTERS.chars().take(elements.len()).collect();
        let mut words: Vec<Option<String>> = vec![None; quotient.order()];
        words[0] = Some(String::new());
        let mut relations: Vec<[String; 2]> = Vec::new();
        // Each entry is an element and the generator that ends its word. Letters never go back, so
        // the walk meets each product once, shorter words first.
        let (mut walk, mut next) = (vec![(0, 0)], 0);
        while let Some(&(element, last)) = walk.get(next) {
            next += 1;
            for (index, &generator) in elements.iter().enumerate().skip(last) {
                let stem = words[element].as_deref().unwrap_or_default();
                let word = format!("{stem}{}", generators[index]);
                if relations.iter().any(|[shortened, _]| divides(shortened, &word)) {
                    continue;
                }
                let product = usize::from(quotient.row(generator)[element]);
                match &words[product] {
                    Some(earlier) => relations.push([word, earlier.clone()]),
                    None => {
                        words[product] = Some(word);
                        walk.push((product, index));
                    }
                }
            }
        }
        let word = |element: usize| words[element].clone().unwrap_or_default();
        let elements = walk.iter().map(|&(element, _)| element);
        Ok(Self {
            generators,
            relations,
            losing: elements.filter(|&element| quotient.values[element] == 0).map(word).collect(),
            runs: (0..=up_to)
                .filter_map(|run| quotient.of_run(run))
                .map(|e| word(e as usize))
                .collect(),
        })
    }
}

/// The elements of the runs that shorter runs do not generate.
fn generators(quotient: &Quotient) -> Vec<u16> {
    let (mut generators, mut generated) = (Vec::new(), vec![0]);
    let mut is_generated = vec![false; quotient.order()];
    is_generated[0] = true;
    for &element in &quotient.by_run {
        if is_generated[usize::from(element)] {
            continue;
        }
        generators.push(element);
        let mut next = 0;
        while let Some(&known) = generated.get(next) {
            let product = usize::from(quotient.row(element)[known]);
            if !std::mem::replace(&mut is_generated[product], true) {
                generated.push(product);
            }
            next += 1;
        }
    }
    generators
}

/// Whether `word` has all the letters of `factor`. Both have their letters in order.
fn divides(factor: &str, word: &str) -> bool {
    let mut letters = word.chars();
    factor.chars().all(|wanted| letters.any(|letter| letter == wanted))
}
