//! Runs the targets without a fuzzer, so that they and the inputs that once broke them keep working.

use std::path::{Path, PathBuf};
use std::{fs, panic};

use fastrand::Rng;

type Target = fn(&[u8]);

const TARGETS: [(&str, Target); 7] = [
    ("config", super::config),
    ("eventlog", super::eventlog),
    ("history", super::history),
    ("host", super::host),
    ("manifest", super::manifest),
    ("recording", super::recording),
    ("replies", super::replies),
];
const MUTATIONS_PER_SEED: u64 = 20;
const SCRAPS: &[&str] =
    &["", "0", "-", "9999999999", "e300", "\n", " ", "\"", ":", "(", ")", "é", "\\u001b", "\0", "null"];

fn kept(directory: &str) -> Vec<PathBuf> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz").join(directory);
    if !directory.exists() {
        return Vec::new();
    }
    directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn survives(target: Target, data: &[u8]) -> bool {
    panic::catch_unwind(|| target(data)).is_ok()
}

fn mutate(mut data: Vec<u8>, rng: &mut Rng) -> Vec<u8> {
    for _ in 0..rng.usize(1..=3) {
        // Most changes to JSON end in a syntax error, but a changed number gets past the parser.
        let anywhere = rng.usize(..=data.len());
        let digit = data[anywhere..].iter().position(u8::is_ascii_digit).filter(|_| rng.bool());
        let start = anywhere + digit.unwrap_or(0);
        let end = data.len().min(start + rng.usize(..3));
        let replacement = match rng.u8(..8) {
            0 => vec![rng.u8(..)],
            1 => data[start..data.len().min(start + 64)].repeat(2),
            2 => {
                data.truncate(start);
                continue;
            }
            _ => SCRAPS[rng.usize(..SCRAPS.len())].as_bytes().to_vec(),
        };
        data = [&data[..start], &replacement[..], &data[end..]].concat();
    }
    data
}

#[test]
fn every_target_survives_its_seeds_and_mutations_of_them() {
    for (name, target) in TARGETS {
        let seeds = kept(&format!("seeds/{name}"));
        assert!(!seeds.is_empty(), "{name} has no seeds");
        for path in seeds {
            let seed = fs::read(&path).unwrap();
            assert!(survives(target, &seed), "{}", path.display());
            for number in 0..MUTATIONS_PER_SEED {
                let data = mutate(seed.clone(), &mut Rng::with_seed(number + seed.len() as u64));
                assert!(survives(target, &data), "mutation {number} of {}", path.display());
            }
        }
    }
}

#[test]
fn inputs_that_once_failed_pass() {
    for directory in kept("regressions") {
        let found = TARGETS.into_iter().find(|(name, _)| directory.ends_with(name));
        let (name, target) = found.unwrap_or_else(|| panic!("{} is not named after a target", directory.display()));
        for path in kept(&format!("regressions/{name}")) {
            assert!(survives(target, &fs::read(&path).unwrap()), "{}", path.display());
        }
    }
}

#[test]
fn the_seed_of_history_gets_as_far_as_advice() {
    let ranking = super::history::rank(&fs::read(&kept("seeds/history")[0]).unwrap());
    assert_eq!(ranking.applications.iter().filter(|finding| finding.advice.is_some()).count(), 3, "{ranking:#?}");
}

#[test]
fn an_input_cannot_have_a_pod_template_opened() {
    // Opening it would be an error, because it is empty.
    let template = tempfile::NamedTempFile::new().unwrap();
    for role in ["driver", "executor"] {
        let setting = format!("spark.kubernetes.{role}.podTemplateFile={}", template.path().display());
        for input in [format!("--conf {setting}"), setting] {
            assert_eq!(super::manifest::judge(input.as_bytes()).unwrap().len(), 1);
        }
    }
}
