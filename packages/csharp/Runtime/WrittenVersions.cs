using System;
using System.Collections.Generic;
using System.Linq;

namespace Rankledger
{
    /// <summary>The newest version that this client has lately written to each season, so that it reads its own writes.</summary>
    sealed class WrittenVersions
    {
        /// <summary>A node that is further behind than this reports that itself.</summary>
        static readonly TimeSpan Remember = TimeSpan.FromSeconds(30);

        struct Write
        {
            public long Version;
            public DateTime Until;
        }

        readonly Dictionary<string, Write> seasons = new Dictionary<string, Write>();
        DateTime nextSweep;

        public void Note(Json receipt)
        {
            var season = receipt["season_id"].AsString();
            if (season == null) return;
            var version = receipt["leaderboard_version"].AsLong();
            var now = DateTime.UtcNow;
            lock (seasons)
            {
                if (version > VersionOf(season)) seasons[season] = new Write { Version = version, Until = now + Remember };
                if (now < nextSweep) return;
                nextSweep = now + Remember;
                foreach (var old in seasons.Where(pair => pair.Value.Until < now).ToList()) seasons.Remove(old.Key);
            }
        }

        /// <summary>The version that a read should have seen, if it saw an older one.</summary>
        public long? MissedBy(Json answer)
        {
            var season = answer["season_id"].AsString();
            if (season == null) return null;
            lock (seasons)
            {
                var written = VersionOf(season);
                return written > answer["leaderboard_version"].AsLongOrNull() ? written : (long?)null;
            }
        }

        long VersionOf(string season)
        {
            Write write;
            return seasons.TryGetValue(season, out write) && write.Until > DateTime.UtcNow ? write.Version : -1;
        }
    }
}
