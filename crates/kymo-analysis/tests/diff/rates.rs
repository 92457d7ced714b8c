//! How often the verdicts are right on a noisy machine.

use kymo_analysis::diff::diff;

use crate::program::{Program, changes, row};

const ROUNDS: usize = 40;

#[test]
fn noise_raises_no_alarm_and_hides_no_slowdown() {
    let plain = Program::noisy().runs(1, 5 * ROUNDS as u64 + 5);
    let (mut alarms, mut caught, mut covered, mut doublings) = (0, 0, 0, 0);
    for round in 0..ROUNDS {
        let (base, again) = plain[round * 5..][..10].split_at(5);
        alarms += [1, 2, 5].iter().filter(|&&n| !changes(&diff(&base[..n], &again[..n]).unwrap()).is_empty()).count();

        let name = &Program::noisy().parts[round % 8].site.name.clone();
        let slowed =
            |factor, runs| Program::noisy().with(name, |it| it.ns *= factor).runs(1000 + round as u64 * 5, runs);
        let planted = diff(base, &slowed(1.15, 5)).unwrap();
        caught += usize::from(&planted.rows[0].name == name && planted.rows[0].regressed_above(5.0));
        let [low, high] = row(&planted, name).change.unwrap().bounds();
        covered += usize::from(low < 15.0 && 15.0 < high);
        doublings += usize::from(row(&diff(&base[..1], &slowed(2.0, 1)).unwrap(), name).regressed_above(50.0));
    }
    println!("alarms {alarms}, caught {caught}, covered {covered}, doublings {doublings}");
    assert!(alarms <= 1 && caught * 10 >= ROUNDS * 9 && covered == ROUNDS && doublings == ROUNDS);
}
