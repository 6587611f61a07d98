//! Chooses whom to ask for a piece, and through whom.
//!
//! Every peer knows the whole graph, so the one that needs a piece gives the whole route. Requests then cannot loop or
//! multiply, however the links are laid. The members that have all of the set come first, the least loaded of them
//! first. Then come a few others, which may have the piece from their own views.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use escarp_data::share::peers::SetId;
use iroh::EndpointId;

use super::messages::MAX_ROUTE_LENGTH;
use crate::network::MemberRecord;

/// How long a route that failed is asked only after the others.
const FAILURE_DURATION: Duration = Duration::from_secs(30);
/// Of each kind of member, no more than this many are asked for one range. The next range begins with the others.
const MAX_ATTEMPTS: usize = 8;
/// The time that a route is assumed to take for each of its links, until it has been measured.
const INITIAL_HOP_TIME: Duration = Duration::from_millis(20);

/// The peers that a request visits: a neighbour first, and the holder last.
pub(super) type Route = Arc<[EndpointId]>;

#[derive(Default)]
pub(super) struct RouteTable {
    /// That of the roster from which the holders were found.
    pub revision: Option<u64>,
    holders: Vec<Holder>,
    loads: HashMap<Route, RouteLoad>,
}

struct Holder {
    whole_sets: Vec<u32>,
    shortest: Route,
    /// The shortest route that begins with another neighbour.
    detour: Option<Route>,
}

#[derive(Default)]
struct RouteLoad {
    requests_in_flight: u32,
    /// A running mean of the time that an answer takes.
    mean_duration: Option<Duration>,
    /// How many answers in a row have had nothing.
    miss_count: u32,
    failed_at: Option<Instant>,
}

/// How a request ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RouteOutcome {
    Given,
    Missing,
    Busy,
    /// No answer came, or its bytes were damaged.
    Failed,
}

/// The routes to try for one range, in order.
pub(super) struct RouteChoice {
    /// To the members that say that they have the whole set.
    pub to_whole_sets: Vec<Route>,
    pub to_others: Vec<Route>,
}

impl RouteTable {
    /// `members` are those who are present, `own` among them.
    pub fn set_members(&mut self, own: &MemberRecord, members: &BTreeMap<EndpointId, &MemberRecord>) {
        let mut routes = BTreeMap::<EndpointId, Vec<Route>>::new();
        for route in own.neighbours.iter().flat_map(|&neighbour| routes_through(neighbour, own.id, members)) {
            routes.entry(route[route.len() - 1]).or_default().push(route);
        }
        let to_holder = |(id, mut routes): (EndpointId, Vec<Route>)| {
            routes.sort_by_key(|route| route.len());
            let record = members.get(&id).filter(|record| !record.is_brief)?;
            let whole_sets = record.content.whole_sets.clone();
            Some(Holder { whole_sets, shortest: routes[0].clone(), detour: routes.get(1).cloned() })
        };
        self.holders = routes.into_iter().filter_map(to_holder).collect();
        let holders = &self.holders;
        self.loads.retain(|route, _| holders.iter().flat_map(Holder::routes).any(|known| known == route));
    }

    pub fn choose(&self, set: SetId) -> RouteChoice {
        let (whole, others): (Vec<_>, Vec<_>) =
            self.holders.iter().partition(|holder| holder.whole_sets.contains(&set.short()));
        let to_whole_sets = whole.into_iter().flat_map(|holder| holder.routes().enumerate());
        let to_others = others.into_iter().map(|holder| (0, &holder.shortest));
        RouteChoice { to_whole_sets: self.best(to_whole_sets), to_others: self.best(to_others) }
    }

    /// A route comes with 1 if it is a detour, which would burden more peers, and otherwise with 0.
    fn best<'a>(&self, routes: impl Iterator<Item = (usize, &'a Route)>) -> Vec<Route> {
        let untried = RouteLoad::default();
        let mut routes: Vec<_> = routes.collect();
        routes.sort_by_cached_key(|&(detour, route)| {
            let load = self.loads.get(route).unwrap_or(&untried);
            let failed_at = load.failed_at.filter(|at| at.elapsed() < FAILURE_DURATION);
            let duration = load.mean_duration.unwrap_or(INITIAL_HOP_TIME * route.len() as u32);
            (failed_at, load.miss_count, detour, (duration + Duration::from_millis(1)) * (load.requests_in_flight + 1))
        });
        routes.into_iter().take(MAX_ATTEMPTS).map(|(_, route)| route.clone()).collect()
    }

    pub fn start_request(&mut self, route: &Route) {
        self.loads.entry(route.clone()).or_default().requests_in_flight += 1;
    }

    pub fn finish_request(&mut self, route: &Route, duration: Duration, outcome: RouteOutcome) {
        let Some(load) = self.loads.get_mut(route) else { return };
        load.requests_in_flight = load.requests_in_flight.saturating_sub(1);
        match outcome {
            RouteOutcome::Given | RouteOutcome::Busy => {
                load.mean_duration = Some(load.mean_duration.map_or(duration, |mean| (mean * 3 + duration) / 4));
                load.miss_count = 0;
            }
            RouteOutcome::Missing => load.miss_count = load.miss_count.saturating_add(1),
            RouteOutcome::Failed => self.blame(route),
        }
    }

    pub fn blame(&mut self, route: &Route) {
        self.loads.entry(route.clone()).or_default().failed_at = Some(Instant::now());
    }
}

impl Holder {
    fn routes(&self) -> impl Iterator<Item = &Route> {
        [&self.shortest].into_iter().chain(&self.detour)
    }
}

/// The shortest route through `first` to each member. Only members that pass content on are passed through.
fn routes_through(first: EndpointId, own_id: EndpointId, members: &BTreeMap<EndpointId, &MemberRecord>) -> Vec<Route> {
    let mut routes = BTreeMap::from([(first, Route::from([first]))]);
    let mut pending = VecDeque::from([first]);
    while let Some(from) = pending.pop_front() {
        let route = routes[&from].clone();
        let record = members.get(&from).filter(|record| record.content.passes_on && route.len() <= MAX_ROUTE_LENGTH);
        for &to in record.into_iter().flat_map(|record| &record.neighbours) {
            let is_mutual = || members.get(&to).is_some_and(|other| other.neighbours.contains(&from));
            if to != own_id && !routes.contains_key(&to) && is_mutual() {
                routes.insert(to, route.iter().copied().chain([to]).collect());
                pending.push_back(to);
            }
        }
    }
    routes.into_values().collect()
}
