//! The choice against trying every subset, on sets that no map would give.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::{
    branch::{self, Spare},
    effort::Effort,
    incumbent::{Aim, Incumbent, Stake},
    node::Node,
};
use crate::solver::{
    Control,
    coverage::catchments::{growth::Growth, sets::SetBuilder},
};

/// Sets at random have wide gaps between the relaxation and the optimum, so they need branching.
struct Table {
    weights: Vec<f64>,
    caps: Vec<f64>,
    /// By set and then by client; infinite where the set lacks the client.
    costs: Vec<Vec<f64>>,
    is_covering: bool,
    count: usize,
}

impl Table {
    fn random(seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let (clients, sets) = (random.random_range(1..70), random.random_range(1..15));
        let (is_covering, is_whole) = (random.random_bool(0.6), random.random_bool(0.5));
        let density = *[0.1, 0.25, 0.5].choose(&mut random).unwrap();
        let number = |random: &mut StdRng, most: f64| {
            let number = random.random_range(0.01..most);
            if is_whole { number.ceil() } else { number }
        };
        let weights: Vec<f64> = (0..clients).map(|_| number(&mut random, 3.0)).collect();
        let caps =
            weights.iter().map(|weight| weight * if is_covering { 1.0 } else { 6.0 }).collect();
        let mut cost = |weight: &f64| match random.random_bool(density) {
            false => f64::INFINITY,
            true if is_covering => 0.0,
            true => weight * number(&mut random, 7.0),
        };
        let costs = (0..sets).map(|_| weights.iter().map(&mut cost).collect()).collect();
        Self { weights, caps, costs, is_covering, count: random.random_range(1..=sets.min(6)) }
    }

    fn cost(&self, sets: &[u32]) -> f64 {
        let paid = |client: usize| {
            let costs = sets.iter().map(|&set| self.costs[set as usize][client]);
            costs.fold(self.caps[client], f64::min)
        };
        (0..self.caps.len()).map(paid).sum()
    }

    fn optimum(&self) -> f64 {
        let subsets =
            (0..1_u32 << self.costs.len()).filter(|bits| bits.count_ones() == self.count as u32);
        let members = |bits: u32| (0..32).filter(|set| bits >> set & 1 == 1).collect::<Vec<_>>();
        subsets.map(|bits| self.cost(&members(bits))).fold(f64::INFINITY, f64::min)
    }

    fn stake(&self) -> Stake {
        if self.is_covering { Stake::SavingFrom(self.caps.iter().sum()) } else { Stake::Cost }
    }

    fn root(&self) -> Node {
        let mut builder = SetBuilder::default();
        let set = |costs: &Vec<f64>| {
            for (client, &cost) in (0..).zip(costs).filter(|(_, cost)| cost.is_finite()) {
                match self.is_covering {
                    true => builder.push_run(client..client + 1),
                    false => builder.push(client, cost),
                }
            }
            builder.take()
        };
        let sets = self.costs.iter().map(set).collect();
        Node::root(sets, self.weights.clone(), self.caps.clone(), self.count)
    }

    /// Checks that the choice costs what it says, and that the bound is true.
    fn solve(&self, steps: u64, max_gap: f64, spare_bytes: usize, optimum: f64) -> Incumbent {
        let (control, terms) = (Control::new(), (self.stake(), Aim::Gap(max_gap)));
        let spare = Spare { bytes: spare_bytes, growth: &Growth::new(&control) };
        let found =
            branch::solve(self.root(), terms, spare, &mut Effort::new(steps, 1, &control)).unwrap();
        let mut sites = found.best.sites.clone();
        sites.sort_unstable();
        sites.dedup();
        assert_eq!((sites.len(), found.best.sites.len()), (self.count, self.count));
        assert!((self.cost(&sites) - found.best.cost).abs() < 1e-9);
        assert!(found.bound() <= optimum + 1e-9, "{} is past {optimum}", found.bound());
        found
    }
}

#[test]
fn the_search_proves_the_best_subset_and_its_bound_is_true_wherever_it_stops() {
    let (mut cut_short, mut cramped) = (0, 0);
    for seed in 0..400 {
        let table = Table::random(seed);
        let optimum = table.optimum();
        let found = table.solve(u64::MAX, 0.0, 1 << 20, optimum);
        assert!(found.best.cost - found.bound() < 1e-6, "seed {seed}");

        let near = table.solve(u64::MAX, 0.05, 1 << 20, optimum);
        let allowed = 0.05 * table.stake().at(near.best.cost);
        assert!(near.best.cost - near.bound() <= allowed, "seed {seed}");

        let is_open = |found: Incumbent| usize::from(found.best.cost - found.bound() > 1e-6);
        for steps in [0, 20_000, 150_000] {
            cut_short += is_open(table.solve(steps, 0.0, 1 << 20, optimum));
        }
        cramped += is_open(table.solve(u64::MAX, 0.0, 0, optimum));
    }
    // With no room for a branch to wait, only the tables that need no branching are proved.
    assert!(cut_short > 100 && cramped > 10, "{cut_short} and {cramped} were left open");
}

#[test]
fn sifting_a_great_many_sets_keeps_the_best_pair_and_a_true_bound() {
    for table in (0..40).map(Table::random).filter(|table| !table.is_covering) {
        // Each set is cut short in many ways, and keeps its costs.
        let shortened = |index: usize| {
            let mut costs = table.costs[index % table.costs.len()].clone();
            costs
                .iter_mut()
                .skip(index % 7)
                .step_by(2 + index % 5)
                .for_each(|cost| *cost = f64::INFINITY);
            costs
        };
        let table = Table { costs: (0..130).map(shortened).collect(), count: 2, ..table };
        let pairs = (0..130).flat_map(|a| (0..a).map(move |b| [a, b]));
        let optimum = pairs.map(|pair| table.cost(&pair)).fold(f64::INFINITY, f64::min);
        let found = table.solve(u64::MAX, 0.0, 1 << 20, optimum);
        assert!(found.best.cost - found.bound() < 1e-6);
        table.solve(60_000, 0.0, 1 << 20, optimum);
    }
}

#[test]
fn like_clients_merge_and_every_subset_costs_the_same_after() {
    for table in (0..100).map(Table::random).filter(|table| table.is_covering) {
        let control = Control::new();
        let (mut node, effort) = (table.root(), &mut Effort::new(u64::MAX, 1, &control));
        node.compact(effort).unwrap();

        let sets_of =
            |client: usize| table.costs.iter().map(|costs| costs[client] == 0.0).collect();
        let mut classes: Vec<Vec<bool>> = (0..table.caps.len()).map(sets_of).collect();
        classes.retain(|sets| sets.contains(&true));
        classes.sort();
        classes.dedup();
        assert_eq!(node.caps.len(), classes.len());
        for sets in node.free.windows(table.count) {
            assert!((node.finish(sets, effort).unwrap().cost - table.cost(sets)).abs() < 1e-9);
        }
    }
}
