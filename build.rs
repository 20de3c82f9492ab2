#[path = "host-harness/stand-ins/embed.rs"]
mod stand_ins;

fn main() {
    stand_ins::build();
}
