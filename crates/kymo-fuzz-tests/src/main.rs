//! `kymo-fuzz-seeds TARGET FOLDER [FILE...]` fills a folder with the plain form of a target's seeds, and of more files.

use std::path::PathBuf;

use kymo_fuzz_tests::{TARGETS, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let (Some(target), Some(folder)) = (arguments.next().as_deref().and_then(Target::named), arguments.next()) else {
        return Err(format!("give one of {}, and a folder", TARGETS.map(|target| target.name).join(", ")).into());
    };
    std::fs::create_dir_all(&folder)?;
    for path in target.seeds().into_iter().chain(arguments.map(PathBuf::from)) {
        let name = path.file_name().ok_or("a seed must be a file")?;
        std::fs::write(PathBuf::from(&folder).join(name), target.seed_from(&path))?;
    }
    Ok(())
}
