using System;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Rankledger
{
    public sealed class ClientOptions
    {
        /// <summary>Gives a current key or token before each request, in place of a fixed key. It may run on any thread.</summary>
        public Func<CancellationToken, Task<string>> KeyProvider { get; set; }
        /// <summary>How often a request is sent again, where that is safe. Six retries span about 8 seconds.</summary>
        public int Retries { get; set; } = 6;
        /// <summary>How long one attempt may take.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(30);
        /// <summary>A live stream reconnects after this much silence. The server sends something every 15 seconds.</summary>
        public TimeSpan SilenceTimeout { get; set; } = TimeSpan.FromSeconds(45);
        /// <summary>For a proxy or certificates of your own. The client does not dispose of it.</summary>
        public HttpMessageHandler Handler { get; set; }
    }
}
