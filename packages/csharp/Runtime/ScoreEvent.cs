using System;
using System.Collections.Generic;
using System.Globalization;
using System.Threading;

namespace Rankledger
{
    /// <summary>One result. It gets its id and time when it is made, so it counts once however often it is submitted.</summary>
    public sealed class ScoreEvent
    {
        static readonly string IdPrefix = Guid.NewGuid().ToString("N").Substring(0, 20) + "-";
        static long idCount;

        public ScoreEvent(string playerId, Score score)
        {
            PlayerId = playerId;
            Score = score ?? throw new ArgumentNullException(nameof(score));
            // Ids rise, since the server orders the events of one millisecond by id.
            EventId = IdPrefix + Interlocked.Increment(ref idCount).ToString("x12", CultureInfo.InvariantCulture);
        }

        public string PlayerId { get; }
        public Score Score { get; }
        /// <summary>Set it, and CompletedAt, if another process may submit the same result, as after a crash.</summary>
        public string EventId { get; set; }
        public DateTimeOffset CompletedAt { get; set; } = DateTimeOffset.UtcNow;
        public string MatchId { get; set; }
        public string Ruleset { get; set; }
        public long? ScoreVersion { get; set; }
        /// <summary>A null value takes the player out of that segment.</summary>
        public Dictionary<string, string> Segments { get; } = new Dictionary<string, string>();
        /// <summary>Anything that Json.Write takes.</summary>
        public object Metadata { get; set; }

        internal string ToJson()
        {
            var fields = new Dictionary<string, object>
            {
                { "event_id", EventId }, { "player_id", PlayerId }, { "score", Score.ToSent() }, { "completed_at", CompletedAt },
            };
            if (MatchId != null) fields["match_id"] = MatchId;
            if (Ruleset != null) fields["ruleset"] = Ruleset;
            if (ScoreVersion != null) fields["score_version"] = ScoreVersion;
            if (Segments.Count > 0) fields["segments"] = Segments;
            if (Metadata != null) fields["metadata"] = Metadata;
            return Json.Write(fields);
        }
    }
}
