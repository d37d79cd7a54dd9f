from phylosweep_dashboard.catalogue import AGREEMENT, PAGES
from phylosweep_dashboard.kinds import KINDS, question
from phylosweep_store.studies import register_study
from tests.dashboard.pages import Walk
from tests.store.generated import analysis, condition, study


def test_each_kind_names_pages_and_tabs_that_exist():
    tabs = {page.title: {None, *(each.title for each in page.sections)} for page in PAGES}
    for kind in KINDS.values():
        assert kind.pages and all(kind.tab in tabs[page] for page in kind.pages)


def test_a_study_is_given_a_question_and_no_tab_that_it_cannot_fill(file_store):
    register_study(file_store, study(condition(analysis(criteria={"bic": "bic"}))))
    assert question(file_store, "study") == KINDS["select"].question
    assert not {"Agreement", "Dissimilarity", "Tests"} & {
        *Walk(file_store, AGREEMENT, "study").tabs
    }
