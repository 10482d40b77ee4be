using System;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Rankledger
{
    /// <summary>Sends requests, retries them where that is safe, and turns every failure into a RankledgerException.</summary>
    sealed class Transport : IDisposable
    {
        const double FirstPauseMs = 200, LongestPauseMs = 5000;
        const int Connections = 256;
        /// <summary>A Retry-After longer than this fails the call at once.</summary>
        static readonly TimeSpan LongestRetryAfter = TimeSpan.FromMinutes(1);
        static readonly Random Jitter = new Random();

        readonly string url, key;
        readonly ClientOptions options;
        readonly HttpClient shared;
        readonly CancellationTokenSource disposal = new CancellationTokenSource();

        public Transport(string url, string key, ClientOptions options)
        {
            Uri parsed;
            if (!Uri.TryCreate(url, UriKind.Absolute, out parsed) || (parsed.Scheme != "http" && parsed.Scheme != "https"))
                throw new ArgumentException("url must start with http:// or https://");
            this.url = url.TrimEnd('/');
            this.key = key;
            this.options = options;
            shared = NewHttpClient();
        }

        HttpClient NewHttpClient() =>
            new HttpClient(options.Handler ?? new HttpClientHandler(), options.Handler == null) { Timeout = Timeout.InfiniteTimeSpan };

        public void Dispose()
        {
            disposal.Cancel();
            shared.Dispose();
        }

        /// <summary>Cancelled when the caller's token is, or the client is disposed of.</summary>
        public CancellationTokenSource Link(CancellationToken cancel) => CancellationTokenSource.CreateLinkedTokenSource(cancel, disposal.Token);

        public async Task<Json> SendAsync(Request request, CancellationToken cancel)
        {
            // HttpClient itself sends a request again if a reused connection drops, so an unsafe one gets a new connection.
            using (var own = request.IsRepeatable ? null : NewHttpClient())
            using (var call = Link(cancel))
            {
                for (var retry = 0; ; retry++)
                {
                    TimeSpan asked;
                    try
                    {
                        using (var response = await OpenAsync(own ?? shared, request, null, call.Token).ConfigureAwait(false))
                            return await ReadJsonAsync(response, call.Token).ConfigureAwait(false);
                    }
                    catch (RankledgerException error)
                    {
                        asked = error.RetryAfter;
                        if (retry >= options.Retries || asked > LongestRetryAfter || !MayRetry(error, request)) throw;
                    }
                    await BackOffAsync(retry, asked, call.Token).ConfigureAwait(false);
                }
            }
        }

        /// <summary>One attempt to open a live stream. The caller disposes of the response.</summary>
        public Task<HttpResponseMessage> OpenStreamAsync(Request request, string lastEventId, CancellationToken cancel) =>
            OpenAsync(shared, request, lastEventId, cancel);

        /// <summary>One attempt, as far as the headers of a success.</summary>
        async Task<HttpResponseMessage> OpenAsync(HttpClient http, Request request, string lastEventId, CancellationToken cancel)
        {
            cancel.ThrowIfCancellationRequested();
            var bearer = (options.KeyProvider == null ? key : await options.KeyProvider(cancel).ConfigureAwait(false))?.Trim();
            var message = new HttpRequestMessage(new HttpMethod(request.Method), url + request.Path);
            if (!string.IsNullOrEmpty(bearer))
            {
                // HttpClient's own error would quote the key.
                if (bearer.Any(letter => letter < ' ' || letter > '~')) throw new ArgumentException("the key has characters that a header cannot carry");
                message.Headers.TryAddWithoutValidation("Authorization", "Bearer " + bearer);
            }
            if (lastEventId != null) message.Headers.TryAddWithoutValidation("Last-Event-ID", lastEventId);
            if (request.Body != null) message.Content = new StringContent(request.Body, Encoding.UTF8, "application/json");
            AllowManyConnections(message.RequestUri);

            var response = await WithinAsync(options.Timeout, cancel,
                limit => http.SendAsync(message, HttpCompletionOption.ResponseHeadersRead, limit)).ConfigureAwait(false);
            if (response.IsSuccessStatusCode) return response;
            using (response)
            {
                var problem = await ReadJsonAsync(response, cancel).ConfigureAwait(false);
                throw ErrorFor(response, problem);
            }
        }

        /// <summary>Mono, and so Unity, allows two connections to a host, which two live streams would use up.</summary>
        static void AllowManyConnections(Uri address)
        {
#if !NET5_0_OR_GREATER
            var host = ServicePointManager.FindServicePoint(address);
            if (host.ConnectionLimit < Connections) host.ConnectionLimit = Connections;
#endif
        }

        async Task<Json> ReadJsonAsync(HttpResponseMessage response, CancellationToken cancel)
        {
            var body = await WithinAsync(options.Timeout, cancel, _ => response.Content.ReadAsByteArrayAsync()).ConfigureAwait(false);
            // Mono ends a body that was cut short without an error.
            if (body.Length < response.Content.Headers.ContentLength) throw NetworkError("the answer was cut off", null);
            try { return Json.Parse(Encoding.UTF8.GetString(body)); }
            catch (FormatException) { throw ErrorFor(response, null); }
        }

        /// <summary>One step on the network. It is given up on time even if it ignores its token, as Mono's reads do.</summary>
        public async Task<T> WithinAsync<T>(TimeSpan timeout, CancellationToken cancel, Func<CancellationToken, Task<T>> step)
        {
            using (var limit = CancellationTokenSource.CreateLinkedTokenSource(cancel))
            {
                limit.CancelAfter(timeout);
                try
                {
                    return await step(limit.Token).OrCancel(limit.Token).ConfigureAwait(false);
                }
                catch (Exception error) when (error is HttpRequestException || error is IOException || error is WebException
                    || error is OperationCanceledException || error is ObjectDisposedException)
                {
                    cancel.ThrowIfCancellationRequested();
                    throw NetworkError(limit.IsCancellationRequested ? "timed out" : error.GetBaseException().Message, error);
                }
            }
        }

        RankledgerException NetworkError(string reason, Exception cause) =>
            new RankledgerException("network", "no whole answer from " + url + ": " + reason, 0, cause);

        RankledgerException ErrorFor(HttpResponseMessage response, Json problem)
        {
            var status = (int)response.StatusCode;
            var error = problem?["code"].AsString() != null
                ? new RankledgerException(problem["code"].AsString(), problem["detail"].AsString(), status) { Problem = problem }
                : new RankledgerException("bad_response", url + " answered " + status + " with something other than rankledger's JSON", status);
            var asked = response.Headers.RetryAfter?.Delta ?? response.Headers.RetryAfter?.Date - DateTimeOffset.UtcNow;
            if (asked > TimeSpan.Zero) error.RetryAfter = asked.Value;
            return error;
        }

        /// <summary>Whether trying again is both safe and promising. A 429 says that nothing was done.</summary>
        public static bool MayRetry(RankledgerException error, Request request) =>
            error.Status == 429 || (request.IsRepeatable && (error.Status == 0 || (error.Status >= 502 && error.Status <= 504)));

        /// <summary>Waits before a retry, counted from 0. The jitter keeps clients that failed together from returning together.</summary>
        public static Task BackOffAsync(int retry, TimeSpan asked, CancellationToken cancel)
        {
            double share;
            lock (Jitter) share = 0.5 + Jitter.NextDouble() / 2;
            return Task.Delay(asked + TimeSpan.FromMilliseconds(Math.Min(FirstPauseMs * Math.Pow(2, retry), LongestPauseMs) * share), cancel);
        }
    }

    static class Cancellation
    {
        /// <summary>Stops waiting for a task once the token is cancelled. The task itself goes on.</summary>
        public static async Task<T> OrCancel<T>(this Task<T> task, CancellationToken cancel)
        {
            if (!cancel.CanBeCanceled) return await task.ConfigureAwait(false);
            var cancelled = new TaskCompletionSource<T>(TaskCreationOptions.RunContinuationsAsynchronously);
            using (cancel.Register(() => cancelled.TrySetCanceled(cancel)))
            {
                var first = await Task.WhenAny(task, cancelled.Task).ConfigureAwait(false);
                if (first != task) IgnoreFailure(task);
                return await first.ConfigureAwait(false);
            }
        }

        /// <summary>Unity logs the exception of a task that nobody looked at.</summary>
        static void IgnoreFailure(Task task) => task.ContinueWith(failed => failed.Exception, TaskScheduler.Default);
    }
}
