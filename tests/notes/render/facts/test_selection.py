from ctxwatchd.notes.render.facts.selection import Fact, choose, lay_out


def test_a_list_item_brings_the_line_that_gives_it_its_meaning():
    lead = Fact("Progress", "Agent: ", "Not done yet:", worth=0)
    item = Fact("Progress", "Agent: ", "the coupon_usage backfill for 2025", position=2, lead=lead)

    page = lay_out(choose([lead, item], 500), ["Progress"])

    assert page == "\n## Progress\n- Agent: Not done yet: the coupon_usage backfill for 2025\n"


def test_a_gap_in_a_quotation_is_marked():
    facts = [Fact("Progress", "Agent: ", text, position=at) for at, text in ((0, "One."), (1, "Two."), (5, "Six."))]

    assert lay_out(facts, ["Progress"]).endswith("- Agent: One. Two. … Six.\n")


def test_of_two_equal_facts_the_one_about_the_present_work_wins():
    facts = [Fact("Progress", "", f"The {name} module caches every result.") for name in ("tax_rates", "cart_sums")]

    assert choose(facts, 50, ["Progress"], focus="now fix cart_sums") == facts[1:]


def test_a_long_essential_fact_is_shortened_to_leave_room_for_the_next():
    facts = [Fact("Task", "", "A long sentence. " * 500, essential=1), Fact("Task", "", "Short.", 1, essential=2)]

    assert choose(facts, 1_000) == facts
    assert facts[0].text.endswith("sentence. …")
