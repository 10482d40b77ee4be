using System;
using System.IO;
using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Rankledger
{
    /// <summary>Reads the Server-Sent Events of one live list, and connects again whenever the stream ends.</summary>
    sealed class LiveStream : IDisposable
    {
        readonly Transport transport;
        readonly Request request;
        readonly TimeSpan silence;
        HttpResponseMessage response;
        StreamReader reader;
        string lastEventId;

        public LiveStream(Transport transport, Request request, TimeSpan silence)
        {
            this.transport = transport;
            this.request = request;
            this.silence = silence;
        }

        /// <summary>The next list. It fails only if it is cancelled, or refused for a reason that waiting will not cure.</summary>
        public async Task<Json> NextAsync(CancellationToken cancel)
        {
            for (var failures = 0; ; failures++)
            {
                var asked = TimeSpan.Zero;
                try
                {
                    if (reader == null) await ConnectAsync(cancel).ConfigureAwait(false);
                    var list = await ReadEventAsync(cancel).ConfigureAwait(false);
                    if (list != null) return list;
                }
                catch (RankledgerException error) when (Transport.MayRetry(error, request))
                {
                    asked = error.RetryAfter;
                }
                Dispose();
                await Transport.BackOffAsync(failures, asked, cancel).ConfigureAwait(false);
            }
        }

        async Task ConnectAsync(CancellationToken cancel)
        {
            response = await transport.OpenStreamAsync(request, lastEventId, cancel).ConfigureAwait(false);
            if (response.Content.Headers.ContentType?.MediaType != "text/event-stream")
                throw new RankledgerException("bad_response", "the answer is not a live stream", (int)response.StatusCode);
            var body = await transport.WithinAsync(silence, cancel, _ => response.Content.ReadAsStreamAsync()).ConfigureAwait(false);
            reader = new StreamReader(body, Encoding.UTF8);
        }

        /// <summary>Null at the end of the stream. An event counts only once its closing blank line has come.</summary>
        async Task<Json> ReadEventAsync(CancellationToken cancel)
        {
            string id = null, data = null;
            while (true)
            {
                var line = await transport.WithinAsync(silence, cancel, _ => reader.ReadLineAsync()).ConfigureAwait(false);
                if (line == null) return null;
                if (line.StartsWith("id:", StringComparison.Ordinal)) id = line.Substring(3).Trim();
                if (line.StartsWith("data:", StringComparison.Ordinal)) data += line.Substring(5) + "\n";
                if (line.Length > 0 || data == null) continue;
                lastEventId = id;
                return Json.Parse(data);
            }
        }

        /// <summary>Hangs up.</summary>
        public void Dispose()
        {
            reader?.Dispose();
            response?.Dispose();
            reader = null;
            response = null;
        }
    }
}
