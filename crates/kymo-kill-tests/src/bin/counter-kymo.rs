//! Counts with kymo's client. The text makes it wrap the smallest ring several times a second.

fn main() {
    kymo_kill_tests::count(|number| {
        kymo::zone!("step", number = number, text: [b'x'; 200]);
    });
}
