// The programs that csharp.services.test.ts runs. Each prints what it saw, and the test holds what is right.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Rankledger;

static class Scenarios
{
    static readonly string Url = Environment.GetEnvironmentVariable("RANKLEDGER_URL");
    static readonly string Key = Environment.GetEnvironmentVariable("RANKLEDGER_KEY");
    static readonly RankledgerClient Client = new RankledgerClient(Url, Key, new ClientOptions { Retries = 30 });
    static readonly Dictionary<string, object> Seen = new Dictionary<string, object>();

    static void Main(string[] words)
    {
        // A Buddhist calendar, with a decimal comma and a minus sign that is not ASCII.
        var culture = (CultureInfo)new CultureInfo("th-TH").Clone();
        culture.NumberFormat.NumberDecimalSeparator = ",";
        culture.NumberFormat.NumberGroupSeparator = ".";
        culture.NumberFormat.NegativeSign = "\u2212";
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.CurrentCulture = culture;
        var scenarios = new Dictionary<string, Func<Task>>
        {
            { "scores", Scores }, { "game", Game }, { "restart", Restart }, { "retries", Retries }, { "live", Live },
        };
        scenarios[words[0]]().GetAwaiter().GetResult();
        Console.WriteLine(Json.Write(Seen));
    }

    static Task PutBoard(string name, string settings) => Client.CallAsync("PUT", "/admin/v1/boards/" + name, settings.Replace('\'', '"'));
    static string Shown(Ranking<Entry> list) => string.Join(" ", list.Entries.Select(entry => entry == null ? "-" : entry.PlayerId + ":" + entry.Rank));
    static string Shown(Ranking<Team> list) => string.Join(" ", list.Entries.Select(team => team.TeamId + ":" + team.Score));

    static async Task<string> Failure(Func<Task> call)
    {
        try { await call(); return "none"; }
        catch (RankledgerException error) { return error.Code; }
        catch (OperationCanceledException) { return "cancelled"; }
        catch (ArgumentException) { return "argument"; }
    }

    static async Task Until(Func<bool> condition)
    {
        while (!condition()) await Task.Delay(10);
    }

    static async Task Scores()
    {
        await PutBoard("exact", "{'decimals': 3}");
        await PutBoard("tuple", "{'columns': [{'name': 'wins'}, {'name': 'time', 'order': 'asc', 'decimals': 3}]}");
        var tenth = 0.1;
        var scores = new Score[] { 9007199254740.991m, -1234.5m, 81.072f, (double)81.072f, tenth + 0.2, 1073741824f, 7 };
        await Task.WhenAll(scores.Select((score, i) => Client.SubmitAsync("exact", new ScoreEvent("p" + i, score))));
        Seen["scores"] = (await Client.RanksAsync("exact", scores.Select((_, i) => "p" + i))).Entries.Select(entry => entry.Score.ToString());
        Seen["tuple"] = (await Client.SubmitAsync("tuple", new ScoreEvent("ana", Score.Of(3, 81.072f)))).Score == Score.Of(3, 81.072m);
        Seen["nan"] = await Failure(() => Client.SubmitAsync("exact", new ScoreEvent("ana", double.NaN)));
        Seen["dots"] = await Failure(() => Client.RankAsync("exact", ".."));

        var id = "a/b ü?#%2F\"\\😀";
        var metadata = new Dictionary<string, object> { { "note", "line\n\u2028é" }, { "splits", new[] { -1.5, 1e-7 } } };
        var time = new DateTimeOffset(2025, 6, 1, 14, 0, 0, 250, TimeSpan.FromHours(2));
        await Client.SubmitAsync("exact", new ScoreEvent(id, 1) { Metadata = metadata, CompletedAt = time });
        var rank = await Client.RankAsync("exact", id);
        Seen["entry"] = new object[] { rank.PlayerId, rank.Metadata, rank.ReachedAt == time, rank.Percentile };
    }

    static async Task Game()
    {
        await PutBoard("war", "{'operator': 'sum', 'max_score': 100, 'segments': ['clan'], 'teams': {'segment': 'clan'}, 'prizes': [1000, 500], 'auto_approve': true}");
        Func<string, string, int, ScoreEvent> fight = (player, clan, score) => new ScoreEvent(player, score) { MatchId = "m1", Segments = { { "clan", clan } } };
        var match = new[] { fight("ana", "owls", 50), fight("bo", "owls", 40), fight("cy", "foxes", 70) };
        Seen["badMatch"] = await Failure(() => Client.SubmitMatchAsync("war", match.Concat(new[] { fight("di", "foxes", 999) })));
        Seen["afterBadMatch"] = (await Client.TopAsync("war")).TotalPlayers;
        Seen["match"] = (await Client.SubmitMatchAsync("war", match, rank: true)).Select(receipt => receipt.Status + ":" + receipt.Rank);
        Seen["again"] = (await Client.SubmitAsync("war", match[0])).Status;
        Seen["rejected"] = await Failure(() => Client.SubmitAsync("war", fight("di", "foxes", 999)));

        var page = await Client.TopAsync("war", limit: 2);
        Seen["pages"] = Shown(page) + " | " + Shown(await Client.TopAsync("war", cursor: page.NextCursor));
        Seen["neighbors"] = Shown(await Client.NeighborsAsync("war", "bo", radius: 1));
        Seen["ranks"] = Shown(await Client.RanksAsync("war", new[] { "bo", "nobody" }, segment: "clan:owls"));
        Seen["friends"] = Shown(await Client.FriendsAsync("war", "bo", new[] { "cy" }));
        Seen["unranked"] = new object[] { await Client.RankAsync("war", "di"), await Client.NeighborsAsync("war", "di"), await Client.TeamRankAsync("war", "bats") };
        Seen["teams"] = Shown(await Client.TeamsTopAsync("war")) + " | " + Shown(await Client.TeamNeighborsAsync("war", "foxes", radius: 0));
        Seen["members"] = (await Client.TeamRankAsync("war", "owls")).Members;

        await PutBoard("weekly", "{'league': {'divisions': ['bronze', 'gold'], 'size': 2, 'promote': 1, 'demote': 0}}");
        await Client.SubmitMatchAsync("weekly", new[] { new ScoreEvent("ana", 2), new ScoreEvent("bo", 1) });
        var league = await Client.LeagueAsync("weekly", "bo");
        Seen["league"] = league.Division + " " + string.Join(" ", league.Entries.Select(entry => entry.Zone));

        await Client.CallAsync("POST", "/admin/v1/seasons/war.1/close", "{\"grace_seconds\": 0}");
        while ((await Client.CallAsync("GET", "/admin/v1/seasons/war.1"))["status"].AsString() != "FINAL") await Task.Delay(50);
        using (var game = new RankledgerClient(Url, options: new ClientOptions { KeyProvider = cancel => Client.MintPlayerTokenAsync("ana", cancel: cancel) }))
        {
            Seen["owed"] = (await game.RewardsAsync("ana", unclaimedOnly: true)).Select(reward => reward.SeasonId + ":" + reward.Amount);
            Seen["playerWrites"] = await Failure(() => game.SubmitAsync("war", match[0]));
            var claims = new[] { await Client.ClaimRewardAsync("war.1", "ana", "order-1"), await Client.ClaimRewardAsync("war.1", "ana", "order-1") };
            Seen["claims"] = claims.Select(claim => claim.Status + ":" + claim.Amount);
            Seen["otherClaim"] = await Failure(() => Client.ClaimRewardAsync("war.1", "ana", "order-2"));
            Seen["stillOwed"] = (await game.RewardsAsync("ana", unclaimedOnly: true)).Count;
        }
    }

    /// <summary>Adds 1 to 3,000 over ten players, and 30 matches, while the test loses answers and kills the server.</summary>
    static async Task Restart()
    {
        decimal watched = 0;
        var watch = Client.WatchTopAsync("points", list => watched = list.Entries.Sum(entry => entry.Score.Value), limit: 20);
        var statuses = new List<string>();
        for (var round = 0; round < 30; round++)
        {
            var match = Client.SubmitMatchAsync("points", new[] { new ScoreEvent("ana", 1), new ScoreEvent("bo", 1) });
            var receipts = await Task.WhenAll(Enumerable.Range(round * 100 + 1, 100).Select(n => Client.SubmitAsync("points", new ScoreEvent("p" + n % 10, n))));
            statuses.AddRange(receipts.Concat(await match).Select(receipt => receipt.Status));
        }
        Seen["statuses"] = statuses.Distinct().OrderBy(status => status);
        await Task.WhenAny(watch, Until(() => watched == 3000 * 3001 / 2 + 60), Task.Delay(20000));
        Seen["watched"] = watched;
    }

    /// <summary>The test's proxy treats each board in the way that its name says.</summary>
    static async Task Retries()
    {
        Func<string, Task<Receipt>> submit = board => Client.SubmitAsync(board, new ScoreEvent("ana", 1));
        Seen["busy"] = (await submit("busy")).Status;
        Seen["cut"] = (await submit("cut")).Status;
        Seen["away"] = await Failure(() => submit("away"));
        Seen["close"] = await Failure(() => Client.CallAsync("POST", "/admin/v1/seasons/dropped/close"));
        var narrow = Enumerable.Range(0, 200).Select(n => Failure(() => Client.SubmitAsync("narrow", new ScoreEvent("p" + n, 1) { Metadata = new string('x', n == 150 ? 9000 : 1) })));
        Seen["narrow"] = (await Task.WhenAll(narrow)).Where(code => code != "none");
        await submit("behind");
        Seen["behind"] = (await Client.RankAsync("behind", "ana"))?.Rank;

        Seen["cancelled"] = await Failure(() => Client.SubmitAsync("silent", new ScoreEvent("ana", 1), cancel: new CancellationTokenSource(50).Token));
        Seen["neverSent"] = await Failure(() => Client.SubmitAsync("unsent", new ScoreEvent("ana", 1), cancel: new CancellationToken(true)));
        var hasty = new RankledgerClient(Url, Key, new ClientOptions { Retries = 0, Timeout = TimeSpan.FromMilliseconds(100) });
        Seen["timeout"] = await Failure(() => hasty.TopAsync("silent"));
        var doomed = new RankledgerClient(Url, Key);
        var waiting = doomed.SubmitAsync("silent", new ScoreEvent("ana", 1));
        doomed.Dispose();
        Seen["disposed"] = await Failure(() => waiting);
    }

    /// <summary>Stands in for Unity's main thread.</summary>
    sealed class MainThread : SynchronizationContext
    {
        readonly BlockingCollection<Action> posted = new BlockingCollection<Action>();

        public override void Post(SendOrPostCallback callback, object state) => posted.Add(() => callback(state));

        public void Run(Func<Task> work)
        {
            SetSynchronizationContext(this);
            var task = work();
            for (Action next; !task.IsCompleted;) if (posted.TryTake(out next, 10)) next();
            task.GetAwaiter().GetResult();
        }
    }

    static Task Live()
    {
        new MainThread().Run(WatchAll);
        return Task.CompletedTask;
    }

    static async Task WatchAll()
    {
        await PutBoard("clans", "{'segments': ['clan'], 'teams': {'segment': 'clan'}}");
        await PutBoard("cohorts", "{'league': {'divisions': ['bronze'], 'size': 5, 'promote': 0, 'demote': 0}}");
        var lists = new string[5];
        var threads = new HashSet<int> { Environment.CurrentManagedThreadId };
        Action<int, string> show = (i, list) => { lists[i] = list; threads.Add(Environment.CurrentManagedThreadId); };
        var stop = new CancellationTokenSource();
        var watches = Task.WhenAll(
            Client.WatchTopAsync("clans", list => show(0, Shown(list)), cancel: stop.Token),
            Client.WatchNeighborsAsync("clans", "ana", list => show(1, Shown(list)), cancel: stop.Token),
            Client.WatchTeamsTopAsync("clans", list => show(2, Shown(list)), cancel: stop.Token),
            Client.WatchTeamNeighborsAsync("clans", "owls", list => show(3, Shown(list)), cancel: stop.Token),
            Client.WatchLeagueAsync("cohorts", "ana", list => show(4, Shown(list)), cancel: stop.Token));
        await Until(() => lists.All(list => list == ""));
        await Client.SubmitAsync("clans", new ScoreEvent("ana", 5) { Segments = { { "clan", "owls" } } });
        await Client.SubmitAsync("cohorts", new ScoreEvent("ana", 5));
        await Until(() => lists.All(list => list != ""));
        stop.Cancel();
        await watches;
        Seen["lists"] = lists;
        Seen["threads"] = threads.Count;
        Seen["refused"] = await Failure(() => Client.WatchTopAsync("missing", list => { }));

        var versions = new List<long>();
        var impatient = new RankledgerClient(Url, Key, new ClientOptions { SilenceTimeout = TimeSpan.FromMilliseconds(500) });
        var stalled = impatient.WatchTopAsync("stalled", list => versions.Add(list.Version));
        await Until(() => versions.Count == 3);
        impatient.Dispose();
        await stalled;
        Seen["versions"] = versions;

        Console.WriteLine("watches ended");
        Console.ReadLine();
    }
}
