//! The proof, which no request can make fail.

use super::{
    flow::Flow,
    multiscale::{Effort, cheapest},
    proof,
};
use crate::{
    Error,
    grid::Grid,
    solver::{
        Control,
        stones::{
            request::Request,
            samples::{instance_of, noise},
        },
    },
};

#[test]
fn a_tampered_answer_fails_its_proof() {
    let control = Control::new();
    let instance = instance_of(&noise(2, (5, 6), 0, 1.0));
    let verify = |tamper: &dyn Fn(&mut Flow)| {
        let mut flow = cheapest(&instance.lattice, &instance.supplies, Effort::Unlimited, &control)
            .unwrap()
            .unwrap();
        tamper(&mut flow);
        proof::verify(&instance, &flow, &control)
    };
    assert!(verify(&|_| ()).is_ok());
    for cell in 0..30 {
        assert!(matches!(verify(&|flow| flow.potentials[cell] += 3), Err(Error::Internal(_))));
    }
    let lose_a_stone = |flow: &mut Flow| *flow.moving.iter_mut().max().unwrap() -= 1;
    assert!(matches!(verify(&lose_a_stone), Err(Error::Internal(_))));
}

#[test]
fn a_legal_plan_that_is_not_the_best_fails_its_proof() {
    let control = Control::new();
    let mut request = Request::new(Grid::new(1, 2, vec![1, 0]).unwrap());
    request.at_most = Some(Grid::new(1, 2, vec![1, 1]).unwrap());
    let instance = instance_of(&request);
    let needless = Flow { potentials: vec![1, 0], moving: vec![1, 0, 0, 0] };
    assert!(matches!(proof::verify(&instance, &needless, &control), Err(Error::Internal(_))));
}
