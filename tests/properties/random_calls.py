"""Random calls, with days for times. Most fit the world as it is; some are meant to be refused."""

from naive_time import BEGINNING, END, runs

DOMAINS = ["north", "south"]
NAMES = ["Ash", "ash", "ASH", "Birch", "Cedar", "Dune", "Fern", "Gorse", "Holly", "Ivy", "Maple"]
WORDS = ["amber", "basalt", "cobalt", "flint", "jasper", "marble", "onyx", "quartz"]
TYPES = ["Insight", "Actor", "Lesson"]
LINKS = ["REQUIRING", "EXTENDING", "VALIDATION", "INFORMING", "ENABLING", "INVALIDATING", "CAUSING"]
LABELS = ["about", "near", "uses"]

WRITES = {
    "create_domain": 1,
    "begin_session": 1,
    "end_session": 1,
    "create_knowledge": 4,
    "evolve_knowledge": 14,
    "confirm_knowledge": 2,
    "retract_knowledge": 4,
    "merge_knowledge": 3,
    "create_connections": 6,
    "revise_connections": 8,
}
READS = {
    "list_domains": 1,
    "get_session_history": 1,
    "get_knowledge": 6,
    "get_domain_state": 5,
    "get_chain_history": 4,
    "get_changes": 7,
    "search_knowledge": 3,
    "review_knowledge": 6,
}


class Caller:
    """Has a method for each tool, which gives arguments for it."""

    def __init__(self, random, world, today):
        self.random, self.world, self.today = random, world, today
        self.pick = random.choice

    def call(self, weights):
        [tool] = self.random.choices(list(weights), list(weights.values()))
        if tool == "list_domains":
            return tool, {}
        return tool, getattr(self, tool)()

    def chance(self, odds):
        return self.random.random() < odds

    def maybe(self, odds, **arguments):
        return {name: value for name, value in arguments.items() if self.chance(odds)}

    def some(self, items, most):
        return self.random.sample(items, self.random.randint(0, most))

    def day(self, subject=None):
        """Often at or beside a boundary, where mistakes are."""
        bounds = [self.today]
        for run in runs(subject.last_cells) if subject else ():
            bounds += [run.days.start, run.days.stop]
        near = self.pick(bounds) + self.pick([0, 0, 0, 0, -1, 1])
        return (
            near if BEGINNING < near < END and self.chance(0.5) else self.random.randrange(1, END)
        )

    def bounds(self, subject=None, keys=("valid_from", "valid_to")):
        days = [self.day(subject), self.day(subject)]
        start, end = days if self.chance(0.05) else sorted(days)
        start, end = BEGINNING if self.chance(0.1) else start, END if self.chance(0.1) else end
        both = dict(zip(keys, (start, end), strict=True))
        return self.pick([both, both, {keys[0]: start}, {keys[1]: end}])

    def during(self, subject):
        return {"during": self.bounds(subject, ("start", "end"))}

    def domain(self):
        return "nowhere" if self.chance(0.02) else self.pick([DOMAINS[0]] * 3 + DOMAINS)

    def session(self):
        sessions = self.world.sessions
        usable = [key for key in sessions if sessions[key].summary is None]
        return {"session_id": self.pick([*sessions, "lost"] if self.chance(0.03) else usable)}

    def thing(self, domain=None):
        # The older ones more often, so that their timelines grow intricate.
        things = self.world.named(domain) or self.world.named(None)
        return things[int(self.random.triangular(0, len(things), 0))]

    def name(self, thing):
        if self.chance(0.8):
            return thing.name
        return self.pick([*sorted(thing.aliases) * 2, thing.name.swapcase(), self.pick(NAMES)])

    def fresh_name(self, domain):
        taken = {thing.name for thing in self.world.named(domain)}
        free = [name for name in NAMES if name not in taken]
        return self.pick(free if free and self.chance(0.85) else NAMES)

    def subject(self):
        """An entity, and the arguments by which a write names it."""
        thing, session = self.thing(), self.session()
        home = self.world.sessions.get(session["session_id"])
        odds = 0.3 if home and home.domain == thing.domain else 0.97
        return thing, session | {"name": self.name(thing)} | self.maybe(odds, domain=thing.domain)

    def details(self, domain):
        return self.maybe(
            0.15,
            aliases=[self.fresh_name(domain) for _ in range(self.random.randint(0, 2))],
            sub_labels=self.some(["Draft", "Core"], 2),
            confidence=self.pick([0.0, 0.5, 1.0]),
            sources=self.some(WORDS, 2),
            t_valid=self.day(),
        ) | self.maybe(0.6, distinct=True)

    def create_domain(self):
        return {"name": self.pick([*DOMAINS, "east", "west"]), "description": self.pick(WORDS)}

    def begin_session(self):
        return {"domain": self.domain(), "purpose": self.pick(WORDS), "user": self.pick("AB")}

    def end_session(self):
        # The first session stays open, so that there is always one to write in.
        others = [*self.world.sessions][1:]
        return {"session_id": self.pick(others), "summary": self.pick(WORDS)}

    def create_knowledge(self):
        entities = []
        for _ in range(self.random.randint(1, 3)):
            domain = self.domain()
            new = {"name": self.fresh_name(domain), "type": self.pick(TYPES)}
            new |= {"description": self.pick(WORDS)} | self.maybe(0.7, domain=domain)
            entities.append(new | self.details(domain) | self.pick([{}, self.bounds()]))
        return self.session() | {"entities": entities}

    def evolve_knowledge(self):
        thing, named = self.subject()
        timings = [{}, self.bounds(thing), self.bounds(thing), self.during(thing)]
        arguments = named | self.pick(timings) | self.maybe(0.35, reason="corrected")
        arguments |= self.maybe(0.5 if "reason" in arguments else 0.02, valid_at=self.day(thing))
        if self.chance(0.25):
            arguments = named | self.moved_boundary(thing)
        arguments |= self.maybe(0.02, valid_to=self.day(thing), t_valid=END)
        arguments |= self.maybe(0.75, description=self.pick(WORDS)) | self.details(thing.domain)
        return arguments | self.maybe(
            0.15,
            rename_to=self.fresh_name(thing.domain),
            type=self.pick(TYPES),
            note=self.pick(WORDS),
            expected_version=len(thing.versions) + self.pick([0, 0, 0, 0, -1, 1]),
        )

    def moved_boundary(self, thing):
        days = self.pick(runs(thing.last_cells)).days
        start, end = (
            min(max(bound + self.pick([-9, -2, -1, 1, 2, 9]), 1), END - 1)
            for bound in (days.start, days.stop)
        )
        both = {"valid_from": start, "valid_to": end}
        moved = self.pick([both, {"valid_from": start}, {"valid_to": end}])
        return {"reason": "corrected", "valid_at": max(self.pick(days), 1), **moved}

    def confirm_knowledge(self):
        thing, arguments = self.subject()
        names = [arguments.pop("name"), *self.some([self.name(self.thing(thing.domain))], 1)]
        return arguments | {"names": names} | self.maybe(0.3, valid_at=self.day(thing))

    def retract_knowledge(self):
        thing, arguments = self.subject()
        forms = [
            {"reason": "ended"},
            {"reason": "ended", "at": self.day(thing)},
            {"reason": "wrong"},
            {"reason": "wrong", **self.during(thing)},
        ]
        return arguments | self.pick(forms) | self.maybe(0.03, at=self.day(), note="slip")

    def merge_knowledge(self):
        thing, arguments = self.subject()
        other = self.pick(self.world.named(thing.domain))
        return arguments | self.maybe(0.6, into=self.name(other), note=self.pick(WORDS))

    def ends(self, link=None):
        source, kind, target = self.thing(), self.pick(LINKS), self.thing()
        if link:
            source, target = (
                self.world.things[self.world.survivor(end)] for end in (link.source, link.target)
            )
            kind = link.type
        named = {"source": self.name(source), "type": kind, "target": self.name(target)}
        return named | self.maybe(0.8, source_domain=source.domain, target_domain=target.domain)

    def link_values(self, label, note):
        values = {label: self.pick(LABELS), note: self.pick(WORDS)}
        values |= {"confidence": self.pick([0.0, 0.5]), "properties": {"n": self.pick([1, 2])}}
        return self.maybe(0.3, **values)

    def create_connections(self):
        connections, links = [], list(self.world.links.values())
        for _ in range(self.random.randint(1, 3)):
            if links and self.chance(0.3):
                link = self.pick(links)
                days, at = link.first_dates
                new = {"at": at} if at else {"valid_from": days.start, "valid_to": days.stop}
                new |= self.ends(link) | {"label": self.pick(sorted(link.labels, key=str))}
            else:
                new = self.ends() | self.link_values("label", "note")
                new |= self.pick([{}, {}, self.bounds(), {"at": self.day()}])
            connections += [new] * self.pick([1, 1, 1, 2])
        return self.maybe(0.8, **self.session()) | {"connections": connections}

    def revise_connections(self):
        links = list(self.world.links.values())
        revisions = []
        for _ in range(self.pick([1, 1, 1, 2, 3])):
            link = links[int(self.random.triangular(0, len(links), 0))]
            label = self.pick(sorted(link.labels, key=str))
            which = self.pick([{"id": link.id}, self.ends(link) | self.maybe(0.5, label=label)])
            timings = [{}, self.during(link), self.bounds(link), {"at": self.day(link)}]
            correction = self.link_values("new_label", "new_note") | self.pick(timings)
            forms = [
                {"action": "end", **self.maybe(0.6, at=self.day(link))},
                {"action": "retract", **self.maybe(0.7, **self.during(link))},
                {"action": "correct", **correction},
                {"action": "correct", **correction, "confidence": self.pick([0.25, 0.75])},
            ]
            revisions.append(({"id": 10**6} if self.chance(0.02) else which) | self.pick(forms))
        return self.session() | {"revisions": revisions}

    def get_session_history(self):
        return {"domain": self.domain(), "limit": self.pick([1, 2, 20])}

    def get_knowledge(self):
        thing = self.thing()
        names = [self.name(thing), *self.some(NAMES, 1)]
        return {"names": names, "hops": self.pick(range(4))} | self.maybe(0.8, domain=thing.domain)

    def get_domain_state(self):
        return {"domain": self.pick(DOMAINS[:1] + DOMAINS)}

    def get_chain_history(self):
        thing = self.thing()
        return {"name": self.name(thing)} | self.maybe(0.8, domain=thing.domain)

    def get_changes(self):
        domain, (start, end) = self.domain(), sorted(self.random.sample(range(1, END), 2))
        if self.chance(0.5):
            return {"domain": domain, "axis": "known"} | self.maybe(
                0.5, start=self.today - 9, end=end
            )
        arguments = {"domain": domain, "axis": "valid"} | self.maybe(0.8, start=start, end=end)
        return arguments | self.maybe(0.3, around=[self.thing(domain).name], hops=self.pick([0, 2]))

    def search_knowledge(self):
        thing = self.thing()
        by_name = {"mode": "name", "query": self.name(thing)}
        by_word = {"mode": "keyword", "query": self.pick(thing.versions).content.description}
        arguments = self.pick([by_name, by_word]) | {"include_ended": self.chance(0.3)}
        return arguments | {"limit": 50} | self.maybe(0.7, domain=thing.domain)

    def review_knowledge(self):
        return {"domain": self.domain(), "kinds": ["undermined", "contradicted", "expired"]}
