from dataclasses import dataclass, field


@dataclass
class Member:
    name: str
    email: str
    tier: str = "adult"
    owed_cents: int = 0
    loans: list = field(default_factory=list)
