"""The twenty questions answered by pandas, keyed by how each question begins.

Each function gives what the plan's results must hold, by path.
"""

import pandas as pd
import pytest

ANSWERS = {}


def answers(beginning):
    return lambda function: ANSWERS.setdefault(beginning, function)


def read(path):
    is_rated = ".csv" in path.suffixes
    columns = ["source", "target", "rating", "at"] if is_rated else ["source", "target", "at"]
    separator = "," if is_rated else " "
    events = pd.read_csv(path, names=columns, sep=separator, dtype={"source": str, "target": str})
    return events.assign(time=pd.to_datetime(events["at"], unit="s", utc=True))


def during(events, month):
    return events[events.time.dt.strftime("%Y-%m") == month]


def leader(values):
    """The key of the one highest value, and that value."""
    [(key, value)] = values[values == values.max()].items()
    return key, value


@answers("Which five traders received")
def _(trust):
    most = trust.target.value_counts().head(5)
    return {"most.rows[*].target": list(most.index), "most.rows[*].count": list(most)}


@answers("Among traders with at least 20")
def _(trust):
    received = trust.groupby("target").rating.agg(["size", "mean"])
    worst = received[received["size"] >= 20]["mean"].nsmallest(5)
    return {
        "worst.rows[*].target": list(worst.index),
        "worst.rows[*].mean(rating)": pytest.approx(list(worst)),
    }


@answers("What share of all ratings")
def _(trust):
    return {"share.value": pytest.approx(100 * (trust.rating < 0).mean())}


@answers("How many ratings were given")
def _(trust):
    years = trust.groupby(trust.time.dt.year).size()
    return {
        "years.rows": [{"year": year, "count": count} for year, count in years.items()],
        "busiest.rows[0].year": leader(years)[0],
    }


@answers("What was trader 1810's")
def _(trust):
    received = trust[trust.target == "1810"]
    means = received.groupby(received.time.dt.year >= 2013).rating.mean()
    return {
        "before.rows[0].mean(rating)": pytest.approx(means[False]),
        "after.rows[0].mean(rating)": pytest.approx(means[True]),
    }


@answers("Who handed out")
def _(trust):
    source, count = leader(trust[trust.rating == -10].source.value_counts())
    return {"most.rows": [{"source": source, "count": count}]}


@answers("What fraction of ratings")
def _(trust):
    returned = trust.merge(trust, left_on=["source", "target"], right_on=["target", "source"])
    return {"share.value": pytest.approx(len(returned) / len(trust))}


@answers("Who was the first")
def _(trust):
    assert not trust.duplicated(["source", "target"]).any()
    first = trust[trust.target == "35"].sort_values("time").iloc[0]
    return {
        "first.rows[0].source": first.source,
        "first.rows[0].min(time)": first.time.isoformat(),
        "first.rows[0].max(rating)": first.rating,
    }


@answers("Which traders rated both")
def _(trust):
    both = set(trust[trust.target == "35"].source) & set(trust[trust.target == "2642"].source)
    return {"both.rows": sorted(both), "both.total": len(both)}


@answers("Which trader's reputation")
def _(trust):
    ratings = trust.groupby(["target", trust.time.dt.year]).rating
    means = ratings.mean()[ratings.size() >= 10].unstack()
    target, fall = leader(means[2012] - means[2013])
    return {"most.rows[0].target": target, "most.rows[0].fall": pytest.approx(fall)}


@answers("How many traders that trader 1")
def _(trust):
    trusted = trust[(trust.source == "1") & (trust.rating >= 5)].target
    negative = trust[trust.source.isin(trusted) & (trust.rating < 0)]
    return {
        "critics.rows[0].count_distinct(source)": negative.source.nunique(),
        "most.rows[*].target": sorted(negative.target.mode()),
    }


@answers("Which pair of users")
def _(messages):
    pairs = pd.Series(map(frozenset, zip(messages.source, messages.target, strict=True)))
    pair, count = leader(pairs.value_counts())
    return {"most.rows": [{"pair": sorted(pair), "count": count}]}


@answers("On which day")
def _(messages):
    days = messages.time.dt.floor("D")
    day, _ = leader(days.value_counts())
    source, count = leader(messages[days == day].source.value_counts())
    return {"day.rows[0].start": day.isoformat(), "most.rows": [{"source": source, "count": count}]}


@answers("How many users received")
def _(messages):
    return {"number.value": messages.target[~messages.target.isin(messages.source)].nunique()}


@answers("How many users who sent")
def _(messages):
    may, september = (set(during(messages, month).source) for month in ("2004-05", "2004-09"))
    return {"both.total": len(may & september)}


@answers("At what hour")
def _(messages):
    hour, count = leader(messages.time.dt.hour.value_counts())
    return {"most.rows": [{"hour_of_day": hour, "count": count}]}


@answers("If user 9")
def _(messages):
    week = messages[messages.time.between("2004-05-01", "2004-05-08", inclusive="left")]
    heard, before = pd.Series({"9": week["at"].min()}), None
    while before is None or not heard.equals(before):
        told = week[week["at"] >= week.source.map(heard)].set_index("target")["at"]
        heard, before = pd.concat([heard, told]).groupby(level=0).min(), heard
    return {"number.value": len(heard) - 1}


@answers("What is the median time")
def _(messages):
    pairs = pd.Series(map(frozenset, zip(messages.source, messages.target, strict=True)))
    opener = messages.groupby(pairs)[["source", "at"]].transform("first")
    waits = (messages["at"] - opener["at"])[messages.source != opener.source]
    first = waits.groupby(pairs).min()
    return {"median.value": first[first > 0].median()}


@answers("How many new users")
def _(messages):
    seen = messages.melt("time", ["source", "target"], value_name="user")
    new = seen.groupby("user").time.min().dt.strftime("%Y-%m").value_counts().sort_index()
    return {"months.rows": [{"month": month, "new_node_rate": n} for month, n in new.items()]}


@answers("Who wrote to the most")
def _(messages):
    june = during(messages, "2004-06")
    writer, _ = leader(june.groupby("source").target.nunique())
    back = set(june[june.source == writer].target) & set(june[june.target == writer].source)
    return {"most.rows[0].source": writer, "back.total": len(back)}
