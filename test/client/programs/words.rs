// Generics, closures and traits, for the tests of debug files.
use std::collections::BTreeMap;

mod text {
    pub trait Weigh {
        fn weight(&self) -> usize;
    }

    impl<T: AsRef<str>> Weigh for T {
        #[inline(never)]
        fn weight(&self) -> usize {
            self.as_ref().bytes().map(|byte| byte as usize % 7).sum()
        }
    }
}

fn main() {
    use text::Weigh;
    let mut counts = BTreeMap::new();
    for word in std::env::args() {
        *counts.entry(word.weight()).or_insert(0) += 1;
    }
    println!("{:?}", counts);
}
