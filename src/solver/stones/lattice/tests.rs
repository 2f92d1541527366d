//! The proof, which no request can make fail.

use super::{flow::Flow, multiscale::cheapest, proof, supplies::Board};
use crate::{
    Error,
    grid::Grid,
    solver::{
        Control,
        stones::{request::Request, samples::noise},
    },
};

#[test]
fn a_tampered_answer_fails_its_proof() {
    let control = Control::new();
    let board = Board::read(&noise(2, (5, 6), 0, 1.0), &control).unwrap();
    let verify = |tamper: &dyn Fn(&mut Flow)| {
        let mut flow = cheapest(&board.lattice, &board.supplies, &control).unwrap();
        tamper(&mut flow);
        proof::verify(&board, &flow, &control)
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
    let board = Board::read(&request, &control).unwrap();
    let needless = Flow { potentials: vec![1, 0], moving: vec![1, 0, 0, 0] };
    assert!(matches!(proof::verify(&board, &needless, &control), Err(Error::Internal(_))));
}
