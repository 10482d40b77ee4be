using System;

namespace Rankledger
{
    /// <summary>A refusal or a failure. Branch on Code; the message is for people.</summary>
    public sealed class RankledgerException : Exception
    {
        internal RankledgerException(string code, string detail, int status, Exception cause = null) : base(detail, cause)
        {
            Code = code;
            Status = status;
        }

        /// <summary>
        /// The server's code, or "network" when no whole answer came, so that a write may or may not have been
        /// recorded, or "bad_response" when something other than rankledger answered.
        /// </summary>
        public string Code { get; }
        /// <summary>The HTTP status: 0 when there was no answer, and 200 for an event that was rejected in a batch.</summary>
        public int Status { get; }
        /// <summary>The server's whole problem document, if it sent one.</summary>
        public Json Problem { get; internal set; }
        public TimeSpan RetryAfter { get; internal set; }
    }
}
