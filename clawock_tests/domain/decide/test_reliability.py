from clawock_assets.domain.decide.reliability import reliability


def test_four_statements_beat_their_base_rate():
    table = reliability([0.9, 0.8, 0.6, 0.7], [True, True, False, True])
    assert (table.n, table.brier, table.climatology, table.beats_base_rate) == (4, 0.125, 0.1875, True)
    assert [(b.n, b.mean_probability, b.observed_frequency) for b in table.buckets[3:]] == [
        (2, 0.65, 0.5),
        (2, 0.85, 1),
    ]


def test_an_edge_belongs_to_the_bucket_above_and_certainty_to_the_last():
    table = reliability([0, 0.2, 0.4, 0.6, 0.8, 1], [True] * 6)
    assert [bucket.n for bucket in table.buckets] == [1, 1, 1, 1, 2]


def test_stating_the_base_rate_does_not_beat_it():
    for hits in range(11):
        assert reliability([hits / 10] * 10, [True] * hits + [False] * (10 - hits)).beats_base_rate is False


def test_no_statements_give_no_figures():
    table = reliability([], [])
    assert (table.brier, table.climatology, table.beats_base_rate) == (None, None, None)
    assert [(bucket.n, bucket.observed_frequency) for bucket in table.buckets] == [(0, None)] * 5
