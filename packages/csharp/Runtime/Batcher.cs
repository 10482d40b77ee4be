using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Rankledger
{
    /// <summary>
    /// Joins concurrent submits into one request. It uses no timer: an event leaves at once unless several requests to
    /// its path are in flight, so batches grow as the server slows.
    /// </summary>
    sealed class Batcher
    {
        const int RequestsInFlight = 4, EventsPerBatch = 2000;
        /// <summary>Under the 1 MiB that nginx allows by default.</summary>
        const int BodyBytes = 900000;

        sealed class Pending
        {
            public string EventJson;
            public CancellationToken Cancel;
            public readonly TaskCompletionSource<Receipt> Result = new TaskCompletionSource<Receipt>(TaskCreationOptions.RunContinuationsAsynchronously);
        }

        sealed class PathQueue
        {
            public readonly Queue<Pending> Waiting = new Queue<Pending>();
            public int Senders;
        }

        readonly Dictionary<string, PathQueue> queues = new Dictionary<string, PathQueue>();
        readonly Func<string, IEnumerable<string>, Task<IReadOnlyList<Receipt>>> send;

        /// <param name="send">Posts events to a path, and answers for each in order.</param>
        public Batcher(Func<string, IEnumerable<string>, Task<IReadOnlyList<Receipt>>> send) { this.send = send; }

        /// <summary>Cancelling drops an event that still waits. One that has left may be recorded.</summary>
        public Task<Receipt> AddAsync(string path, string eventJson, CancellationToken cancel)
        {
            var pending = new Pending { EventJson = eventJson, Cancel = cancel };
            lock (queues)
            {
                PathQueue queue;
                if (!queues.TryGetValue(path, out queue)) queues[path] = queue = new PathQueue();
                queue.Waiting.Enqueue(pending);
                if (queue.Senders < RequestsInFlight)
                {
                    queue.Senders++;
                    Task.Run(() => DrainAsync(path, queue));
                }
            }
            return pending.Result.Task.OrCancel(cancel);
        }

        async Task DrainAsync(string path, PathQueue queue)
        {
            for (var batch = Take(path, queue); batch.Count > 0; batch = Take(path, queue))
                await SettleAsync(path, batch).ConfigureAwait(false);
        }

        /// <summary>The next batch. An empty one retires the sender that asked.</summary>
        List<Pending> Take(string path, PathQueue queue)
        {
            var batch = new List<Pending>();
            lock (queues)
            {
                for (var bytes = 0; queue.Waiting.Count > 0 && batch.Count < EventsPerBatch;)
                {
                    bytes += queue.Waiting.Peek().EventJson.Length + 1;
                    if (bytes > BodyBytes && batch.Count > 0) break;
                    var next = queue.Waiting.Dequeue();
                    if (!next.Cancel.IsCancellationRequested) batch.Add(next);
                }
                if (batch.Count == 0 && --queue.Senders == 0) queues.Remove(path);
            }
            return batch;
        }

        async Task SettleAsync(string path, List<Pending> batch)
        {
            try
            {
                var receipts = await send(path, batch.Select(pending => pending.EventJson)).ConfigureAwait(false);
                for (var i = 0; i < batch.Count; i++) batch[i].Result.TrySetResult(receipts[i]);
                return;
            }
            catch (Exception error)
            {
                var status = (error as RankledgerException)?.Status;
                if (batch.Count == 1 || (status != 400 && status != 413))
                {
                    foreach (var pending in batch) pending.Result.TrySetException(error);
                    return;
                }
            }
            // One caller's bad event must not fail the others, so halve the batch until it stands alone.
            await SettleAsync(path, batch.Take(batch.Count / 2).ToList()).ConfigureAwait(false);
            await SettleAsync(path, batch.Skip(batch.Count / 2).ToList()).ConfigureAwait(false);
        }
    }
}
