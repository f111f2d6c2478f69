//! The attributes of a marker that the tool reads or writes. A block may have others, which are kept and ignored.

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Attr {
    Against,
    Agent,
    Base,
    By,
    Calls,
    Concede,
    Content,
    Cost,
    Denied,
    Drop,
    Effort,
    From,
    Guest,
    Head,
    Id,
    Key,
    Kind,
    Label,
    Line,
    Model,
    On,
    Open,
    Points,
    Read,
    Ref,
    Reservation,
    Rounds,
    Salt,
    Seen,
    StandIn,
    Summary,
    To,
    TokensCached,
    TokensIn,
    TokensOut,
    Ts,
    Verdict,
    Via,
    WorkTree,
}

impl Attr {
    pub fn word(self) -> &'static str {
        self.into()
    }
}
