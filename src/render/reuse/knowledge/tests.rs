//! Pages in, verdicts out.

use super::*;
use crate::model::Site;

/// Each argument is a list of facts, with spaces between them.
fn sample(body: &str, structure: &str, leftovers: &str) -> Sample {
    let list = |text: &str| text.split_whitespace().map(String::from).collect();
    Sample::of(
        &Facts {
            body: list(body),
            structure: list(structure),
            leftovers: list(leftovers),
            ..Facts::default()
        },
        Vec::new(),
    )
}

fn item(number: usize) -> Page {
    Site::example().page(&format!("/item/{number}"))
}

/// Tries an item that nothing vouches for yet, which then comes out the same both ways.
fn try_unchecked_item(knowledge: &mut Knowledge, number: usize, page: &Sample) {
    assert_eq!(knowledge.judge(&item(number), page), Err(WhyFresh::Unchecked));
    assert!(knowledge.learn(&item(number), Some(page), Some(page), WhyFresh::Unchecked));
}

fn after_three_items() -> Knowledge {
    let mut knowledge = Knowledge::default();
    for number in 1..=3 {
        try_unchecked_item(&mut knowledge, number, &sample(&format!("menu item{number}"), "h1", "menu"));
    }
    knowledge
}

#[test]
fn a_page_is_accepted_only_as_far_as_fresh_loads_vouch_for_it() {
    let judge = |page, sample| after_three_items().judge(&page, &sample).map(drop);
    assert_eq!(judge(item(4), sample("menu item4", "h1", "menu")), Ok(()));
    assert_eq!(judge(item(4), sample("menu item3", "h1", "menu item3")), Err(WhyFresh::Leftovers));
    assert_eq!(judge(item(4), sample("menu item4", "h1 aside", "menu")), Err(WhyFresh::Unchecked));
    assert_eq!(judge(item(4), sample("Menü item4", "h1", "")), Err(WhyFresh::Unchecked));
    assert_eq!(
        judge(Site::example().page("/blog/4"), sample("menu post", "h1", "menu")),
        Err(WhyFresh::Unchecked)
    );
}

#[test]
fn what_one_page_rightly_shows_is_still_a_leftover_on_the_next() {
    let (mut knowledge, sold_out) = (after_three_items(), sample("menu item4 sold", "h1 badge", "menu"));
    assert!(knowledge.learn(&item(4), Some(&sold_out), Some(&sold_out), WhyFresh::Unchecked));
    let next = sample("menu item5 sold", "h1 badge", "menu sold badge");
    assert_eq!(knowledge.judge(&item(5), &next), Err(WhyFresh::Leftovers));
}

#[test]
fn an_element_that_is_drawn_again_is_in_doubt_until_the_app_has_once_left_it_out() {
    let (mut knowledge, on_sale) = (after_three_items(), || sample("menu item", "h1 badge", "menu"));
    knowledge.learn(&item(4), Some(&on_sale()), Some(&on_sale()), WhyFresh::Unchecked);
    let mut after_sale = |next| {
        let previous = Some(sample("menu other", "h1 badge", "menu").outline(&item(4)));
        knowledge.judge(&item(5), &Sample { previous, ..next }).map(drop)
    };
    assert_eq!(after_sale(on_sale()), Err(WhyFresh::Leftovers));
    assert_eq!(after_sale(sample("menu item", "h1", "menu")), Ok(()));
    assert_eq!(after_sale(on_sale()), Ok(()));
}

#[test]
fn a_failed_spot_check_ends_the_reuse() {
    let (mut knowledge, page) = (after_three_items(), sample("menu item", "h1", "menu"));
    let checks =
        (0..SPOT_CHECK_EVERY).filter(|_| knowledge.judge(&item(9), &page) == Err(WhyFresh::SpotCheck));
    assert_eq!((checks.count(), knowledge.reason_to_stop()), (1, None));
    assert!(!knowledge.learn(
        &item(9),
        Some(&sample("menu other", "h1", "")),
        Some(&page),
        WhyFresh::SpotCheck
    ));
    assert_eq!(knowledge.reason_to_stop(), Some(WhyFresh::Unreliable));
}

fn try_new_structure(knowledge: &mut Knowledge, number: usize) {
    try_unchecked_item(knowledge, number, &sample("menu item", &format!("h1 part{number}"), "menu"));
}

#[test]
fn an_app_is_not_given_up_while_its_first_pages_are_learnt() {
    let mut knowledge = after_three_items();
    for number in 0..60 {
        try_new_structure(&mut knowledge, number);
        assert_eq!(knowledge.reason_to_stop(), None);
    }
    for _ in 0..60 {
        assert_eq!(knowledge.judge(&item(9), &sample("menu item", "h1", "menu")), Ok(Vec::new()));
        assert_eq!(knowledge.reason_to_stop(), None);
    }
}

#[test]
fn an_app_whose_pages_all_differ_in_structure_is_given_up() {
    let mut knowledge = after_three_items();
    while knowledge.tries < 120 {
        assert_eq!(knowledge.reason_to_stop(), None);
        let number = knowledge.tries;
        try_new_structure(&mut knowledge, number);
    }
    assert_eq!(knowledge.reason_to_stop(), Some(WhyFresh::Unprofitable));
}

#[test]
fn an_app_whose_tries_give_nothing_to_compare_is_given_up_sooner() {
    let mut knowledge = Knowledge::default();
    for _ in 0..40 {
        assert_eq!(knowledge.reason_to_stop(), None);
        knowledge.note_unusable();
    }
    assert_eq!(knowledge.reason_to_stop(), Some(WhyFresh::Unprofitable));
}
