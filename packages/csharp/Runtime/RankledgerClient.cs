using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Rankledger
{
    /// <summary>
    /// A game's connection to rankledger. Share one across the program, from any thread. Each season is a season id or
    /// a board's name. This file writes and pays; RankledgerClient.Reads.cs reads.
    /// </summary>
    public sealed partial class RankledgerClient : IDisposable
    {
        readonly ClientOptions options;
        readonly Transport transport;
        readonly Batcher batcher;
        readonly WrittenVersions written = new WrittenVersions();

        /// <param name="key">An API key or a token. Public boards need none.</param>
        public RankledgerClient(string url, string key = null, ClientOptions options = null)
        {
            this.options = options ?? new ClientOptions();
            transport = new Transport(url, key, this.options);
            batcher = new Batcher((path, events) => PostEventsAsync(path, events, CancellationToken.None));
        }

        /// <summary>Cancels every call and live stream. Await your submits first.</summary>
        public void Dispose() => transport.Dispose();

        /// <summary>Records one result, and throws if it is rejected. Concurrent calls share a request.</summary>
        public async Task<Receipt> SubmitAsync(string season, ScoreEvent result, bool rank = false, CancellationToken cancel = default(CancellationToken))
        {
            var receipt = await batcher.AddAsync(ApplyPath(season, rank, false), result.ToJson(), cancel).ConfigureAwait(false);
            if (receipt.IsRejected) throw Refusal(receipt);
            return receipt;
        }

        /// <summary>Records all of a match's results or none, and throws the reason if it is none.</summary>
        public async Task<IReadOnlyList<Receipt>> SubmitMatchAsync(string season, IEnumerable<ScoreEvent> results, bool rank = false, CancellationToken cancel = default(CancellationToken))
        {
            var receipts = await PostEventsAsync(ApplyPath(season, rank, true), results.Select(result => result.ToJson()), cancel).ConfigureAwait(false);
            // The sound events of a failed match say only "conflict".
            var cause = receipts.Where(receipt => receipt.IsRejected).OrderBy(receipt => receipt.Code == "conflict").FirstOrDefault();
            if (cause != null) throw Refusal(cause);
            return receipts;
        }

        /// <summary>A player's rewards in all seasons, newest first.</summary>
        public async Task<IReadOnlyList<Reward>> RewardsAsync(string player, bool unclaimedOnly = false, CancellationToken cancel = default(CancellationToken))
        {
            var request = Request.Get("/v1/players/{0}/rewards", player).With("unclaimed", unclaimedOnly);
            var rewards = new List<Reward>();
            string cursor = null;
            do
            {
                var page = await transport.SendAsync(request.With("cursor", cursor), cancel).ConfigureAwait(false);
                rewards.AddRange(page["rewards"].Items.Select(reward => new Reward(reward)));
                cursor = page["next_cursor"].AsString();
            } while (cursor != null);
            return rewards;
        }

        /// <summary>Claims a reward, once for ever. The same claim id gets the same answer, so pay under that id.</summary>
        public async Task<Claim> ClaimRewardAsync(string season, string player, string claimId, CancellationToken cancel = default(CancellationToken))
        {
            var request = Request.Post(Body("claim_id", claimId), "/internal/v1/seasons/{0}/rewards/{1}:claim", season, player);
            return new Claim(await transport.SendAsync(request, cancel).ConfigureAwait(false));
        }

        /// <summary>A token with which one player's game reads rankings.</summary>
        public async Task<string> MintPlayerTokenAsync(string player, int ttlSeconds = 3600, CancellationToken cancel = default(CancellationToken))
        {
            var request = Request.Post(Body("ttl_seconds", ttlSeconds), "/internal/v1/players/{0}/tokens", player);
            return (await transport.SendAsync(request, cancel).ConfigureAwait(false))["token"].AsString();
        }

        /// <summary>Any other operation that answers with JSON. Only a GET or a PUT is retried after a lost connection.</summary>
        /// <param name="path">From the first slash on, with its ids and query already escaped.</param>
        public Task<Json> CallAsync(string method, string path, string jsonBody = null, CancellationToken cancel = default(CancellationToken))
        {
            if (!path.StartsWith("/", StringComparison.Ordinal)) throw new ArgumentException("path must start with /");
            return transport.SendAsync(new Request(method, path, jsonBody, method == "GET" || method == "PUT"), cancel);
        }

        async Task<IReadOnlyList<Receipt>> PostEventsAsync(string path, IEnumerable<string> events, CancellationToken cancel)
        {
            var request = new Request("POST", path, "{\"events\":[" + string.Join(",", events) + "]}");
            var results = (await transport.SendAsync(request, cancel).ConfigureAwait(false))["results"];
            if (!results.IsArray) throw new RankledgerException("bad_response", "the answer to a write has no results", 200);
            foreach (var result in results.Items) written.Note(result);
            return results.Items.Select(result => new Receipt(result)).ToList();
        }

        static string ApplyPath(string season, bool rank, bool atomic) =>
            Request.Post(null, "/internal/v1/seasons/{0}/scores:apply", season).With("rank", rank).With("atomic", atomic).Path;

        static string Body(string field, object value) => Json.Write(new Dictionary<string, object> { { field, value } });

        static RankledgerException Refusal(Receipt receipt) => new RankledgerException(receipt.Code, receipt.Detail, 200);
    }
}
