// What the server answers. Each type names the fields that a game uses, and keeps the whole answer in Json.
using System;
using System.Collections.Generic;
using System.Linq;

namespace Rankledger
{
    public abstract class Answer
    {
        internal Answer(Json json) { Json = json; }

        public Json Json { get; }

        public override string ToString() => Json.ToString();
    }

    /// <summary>What became of one event.</summary>
    public sealed class Receipt : Answer
    {
        internal Receipt(Json json) : base(json) { }

        /// <summary>applied, unchanged, duplicate, stale, late, held or rejected.</summary>
        public string Status => Json["status"].AsString();
        public bool IsRejected => Status == "rejected";
        /// <summary>Why it was rejected.</summary>
        public string Code => Json["code"].AsString();
        public string Detail => Json["detail"].AsString();
        public string SeasonId => Json["season_id"].AsString();
        /// <summary>The player's standing, or null if they have none.</summary>
        public Score Score => Score.Read(Json["score"]);
        /// <summary>Null unless it was asked for.</summary>
        public long? Rank => Json["rank"].AsLongOrNull();
        public bool Banned => Json["banned"].AsBool();
    }

    /// <summary>A place in a ranking.</summary>
    public abstract class Standing : Answer
    {
        internal Standing(Json json) : base(json) { }

        public long Rank => Json["rank"].AsLong();
        public Score Score => Score.Read(Json["score"]);
        public DateTimeOffset ReachedAt => Json["reached_at"].AsTime();
    }

    public class Entry : Standing
    {
        internal Entry(Json json) : base(json) { }

        /// <summary>Null for a private or erased player.</summary>
        public string PlayerId => Json["player_id"].AsString();
        public string DisplayName => Json["profile"]["display_name"].AsString();
        public string AvatarUrl => Json["profile"]["avatar_url"].AsString();
        public string Tier => Json["tier"].AsString();
        /// <summary>In a league: promote, stay or demote.</summary>
        public string Zone => Json["zone"].AsString();
        public Json Metadata => Json["metadata"];
        public string Segment(string name) => Json["segments"][name].AsString();
    }

    public sealed class PlayerRank : Entry
    {
        internal PlayerRank(Json json) : base(json) { }

        public string SeasonId => Json["season_id"].AsString();
        public long TotalPlayers => Json["total_players"].AsLong();
        public double Percentile => Json["percentile"].AsDouble();
    }

    public sealed class Team : Standing
    {
        internal Team(Json json) : base(json) { }

        public string TeamId => Json["team_id"].AsString();
        public long Members => Json["members"].AsLong();
    }

    /// <summary>Players or teams, all from one version of a season.</summary>
    public class Ranking<T> : Answer where T : Standing
    {
        internal Ranking(Json json, Func<Json, T> read) : base(json)
        {
            Entries = json["entries"].Items.Select(entry => entry.IsNull ? null : read(entry)).ToList();
        }

        public IReadOnlyList<T> Entries { get; }
        public string SeasonId => Json["season_id"].AsString();
        public long Version => Json["leaderboard_version"].AsLong();
        public long TotalPlayers => Json["total_players"].AsLong();
        /// <summary>The cursor of the next page of the top, or null on the last.</summary>
        public string NextCursor => Json["next_cursor"].AsString();
    }

    /// <summary>A player's division, with their cohort as its entries.</summary>
    public sealed class League : Ranking<Entry>
    {
        internal League(Json json) : base(json, entry => new Entry(entry)) { }

        public string Division => Json["division"].AsString();
        /// <summary>Null until the player is seated.</summary>
        public string Cohort => Json["cohort"].AsString();
        /// <summary>Where the player finished in their last season. All three are null for a newcomer.</summary>
        public string PreviousDivision => Json["previous"]["division"].AsString();
        public long? PreviousRank => Json["previous"]["rank"].AsLongOrNull();
        public string PreviousZone => Json["previous"]["zone"].AsString();
    }

    /// <summary>What a season pays a player.</summary>
    public abstract class Payment : Answer
    {
        internal Payment(Json json) : base(json) { }

        public string SeasonId => Json["season_id"].AsString();
        public long Revision => Json["revision"].AsLong();
        public long Rank => Json["rank"].AsLong();
        public string Bracket => Json["bracket"].AsString();
        public string TeamBracket => Json["team_bracket"].AsString();
        public long Amount => Json["amount"].AsLong();
    }

    public sealed class Reward : Payment
    {
        internal Reward(Json json) : base(json) { }

        public bool Claimed => Json["claimed"].AsBool();
    }

    public sealed class Claim : Payment
    {
        internal Claim(Json json) : base(json) { }

        /// <summary>claimed, or duplicate if this claim id was seen before, which may have been a retry of this call.</summary>
        public string Status => Json["status"].AsString();
    }
}
