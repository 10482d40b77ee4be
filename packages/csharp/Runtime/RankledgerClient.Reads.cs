using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Rankledger
{
    // A segment is "name:value", or in a read about one player a name alone for their own.
    public sealed partial class RankledgerClient
    {
        /// <summary>A player's rank, or null if they have none.</summary>
        public Task<PlayerRank> RankAsync(string season, string player, string segment = null, CancellationToken cancel = default(CancellationToken)) =>
            ReadAsync(season, id => Request.Get("/v1/seasons/{0}/players/{1}/rank", id, player).With("segment", segment),
                json => new PlayerRank(json), cancel);

        /// <summary>Many players' entries in the order asked, with null for each who has no rank.</summary>
        public Task<Ranking<Entry>> RanksAsync(string season, IEnumerable<string> players, string segment = null, CancellationToken cancel = default(CancellationToken))
        {
            var body = Body("player_ids", players);
            return ReadAsync(season, id => Request.Post(body, "/v1/seasons/{0}/ranks", id).With("segment", segment), Players, cancel);
        }

        /// <summary>A player and those on either side, or null if they have no rank.</summary>
        public Task<Ranking<Entry>> NeighborsAsync(string season, string player, int radius = 10, string segment = null, CancellationToken cancel = default(CancellationToken)) =>
            ReadAsync(season, id => Request.Get("/v1/seasons/{0}/players/{1}/neighbors", id, player).With("radius", radius).With("segment", segment), Players, cancel);

        /// <summary>A player and their friends, ranked among themselves.</summary>
        public Task<Ranking<Entry>> FriendsAsync(string season, string player, IEnumerable<string> friends, string segment = null, CancellationToken cancel = default(CancellationToken))
        {
            var body = Body("friend_ids", friends);
            return ReadAsync(season, id => Request.Post(body, "/v1/seasons/{0}/players/{1}/friends", id, player).With("segment", segment), Players, cancel);
        }

        /// <summary>A page of the ranking. For the next, pass its NextCursor.</summary>
        public Task<Ranking<Entry>> TopAsync(string season, int limit = 100, string segment = null, string cursor = null, CancellationToken cancel = default(CancellationToken)) =>
            ReadAsync(season, id => Request.Get("/v1/seasons/{0}/leaderboard/top", id).With("limit", limit).With("segment", segment).With("cursor", cursor),
                Players, cancel, isPinned: cursor != null);

        public Task<League> LeagueAsync(string season, string player, CancellationToken cancel = default(CancellationToken)) =>
            ReadAsync(season, id => Request.Get("/v1/seasons/{0}/players/{1}/league", id, player), json => new League(json), cancel);

        public Task<Ranking<Team>> TeamsTopAsync(string season, int limit = 100, string cursor = null, CancellationToken cancel = default(CancellationToken)) =>
            ReadAsync(season, id => Request.Get("/v1/seasons/{0}/teams/top", id).With("limit", limit).With("cursor", cursor),
                Teams, cancel, isPinned: cursor != null);

        /// <summary>A team's rank, or null if it has none.</summary>
        public Task<Team> TeamRankAsync(string season, string team, CancellationToken cancel = default(CancellationToken)) =>
            ReadAsync(season, id => Request.Get("/v1/seasons/{0}/teams/{1}/rank", id, team), json => new Team(json), cancel);

        /// <summary>A team and those on either side, or null if it has no rank.</summary>
        public Task<Ranking<Team>> TeamNeighborsAsync(string season, string team, int radius = 10, CancellationToken cancel = default(CancellationToken)) =>
            ReadAsync(season, id => Request.Get("/v1/seasons/{0}/teams/{1}/neighbors", id, team).With("radius", radius), Teams, cancel);

        /// <summary>
        /// Calls onChange with the whole list each time it changes, and reconnects by itself. Like every watch, it ends
        /// without an error when it is cancelled, and calls back in the caller's context: in Unity, on the main thread.
        /// </summary>
        public Task WatchTopAsync(string season, Action<Ranking<Entry>> onChange, int limit = 10, string segment = null, CancellationToken cancel = default(CancellationToken)) =>
            WatchAsync(Request.Get("/v1/seasons/{0}/leaderboard/top/live", season).With("limit", limit).With("segment", segment),
                json => onChange(Players(json)), cancel);

        public Task WatchNeighborsAsync(string season, string player, Action<Ranking<Entry>> onChange, int radius = 10, string segment = null, CancellationToken cancel = default(CancellationToken)) =>
            WatchAsync(Request.Get("/v1/seasons/{0}/players/{1}/neighbors/live", season, player).With("radius", radius).With("segment", segment),
                json => onChange(Players(json)), cancel);

        public Task WatchLeagueAsync(string season, string player, Action<League> onChange, CancellationToken cancel = default(CancellationToken)) =>
            WatchAsync(Request.Get("/v1/seasons/{0}/players/{1}/league/live", season, player), json => onChange(new League(json)), cancel);

        public Task WatchTeamsTopAsync(string season, Action<Ranking<Team>> onChange, int limit = 10, CancellationToken cancel = default(CancellationToken)) =>
            WatchAsync(Request.Get("/v1/seasons/{0}/teams/top/live", season).With("limit", limit), json => onChange(Teams(json)), cancel);

        public Task WatchTeamNeighborsAsync(string season, string team, Action<Ranking<Team>> onChange, int radius = 10, CancellationToken cancel = default(CancellationToken)) =>
            WatchAsync(Request.Get("/v1/seasons/{0}/teams/{1}/neighbors/live", season, team).With("radius", radius), json => onChange(Teams(json)), cancel);

        static Ranking<Entry> Players(Json json) => new Ranking<Entry>(json, entry => new Entry(entry));
        static Ranking<Team> Teams(Json json) => new Ranking<Team>(json, team => new Team(team));

        /// <summary>Reads again if the answer predates one of this client's writes. It gives null for not_ranked.</summary>
        async Task<T> ReadAsync<T>(string season, Func<string, Request> requestFor, Func<Json, T> read, CancellationToken cancel, bool isPinned = false) where T : class
        {
            var answer = await ReadOrUnrankedAsync(requestFor(season), cancel).ConfigureAwait(false);
            var missed = isPinned ? null : written.MissedBy(answer);
            if (missed != null)
                answer = await ReadOrUnrankedAsync(requestFor(answer["season_id"].AsString()).With("min_version", missed), cancel).ConfigureAwait(false);
            return answer["code"].IsNull ? read(answer) : null;
        }

        /// <summary>A not_ranked problem says which version was read, just as an answer does.</summary>
        async Task<Json> ReadOrUnrankedAsync(Request request, CancellationToken cancel)
        {
            try { return await transport.SendAsync(request, cancel).ConfigureAwait(false); }
            catch (RankledgerException error) when (error.Code == "not_ranked") { return error.Problem; }
        }

        async Task WatchAsync(Request request, Action<Json> onChange, CancellationToken cancel)
        {
            using (var watch = transport.Link(cancel))
            using (var stream = new LiveStream(transport, request, options.SilenceTimeout))
            {
                try
                {
                    while (true)
                    {
                        // No ConfigureAwait here, so that onChange runs in the caller's context.
                        var list = await stream.NextAsync(watch.Token);
                        if (watch.IsCancellationRequested) return;
                        onChange(list);
                    }
                }
                catch (OperationCanceledException) when (watch.IsCancellationRequested) { }
            }
        }
    }
}
