using System;
using System.Globalization;
using System.Linq;

namespace Rankledger
{
    /// <summary>A request whose bytes are settled, so that every attempt is the same.</summary>
    sealed class Request
    {
        public readonly string Method, Path, Body;
        /// <summary>Whether it may be sent again when nobody knows if it arrived.</summary>
        public readonly bool IsRepeatable;

        public Request(string method, string path, string body = null, bool isRepeatable = true)
        {
            Method = method;
            Path = path;
            Body = body;
            IsRepeatable = isRepeatable;
        }

        /// <summary>A GET. The pattern's {0}, {1} and so on are filled with the ids.</summary>
        public static Request Get(string pattern, params string[] ids) => new Request("GET", Fill(pattern, ids));

        /// <summary>A POST that is safe to repeat, since it only reads or carries an idempotency id.</summary>
        public static Request Post(string body, string pattern, params string[] ids) => new Request("POST", Fill(pattern, ids), body);

        /// <summary>Adds a query parameter, unless its value is null or false.</summary>
        public Request With(string name, object value)
        {
            if (value == null || false.Equals(value)) return this;
            var text = true.Equals(value) ? "true" : Convert.ToString(value, CultureInfo.InvariantCulture);
            var path = Path + (Path.IndexOf('?') < 0 ? "?" : "&") + name + "=" + Uri.EscapeDataString(text);
            return new Request(Method, path, Body, IsRepeatable);
        }

        static string Fill(string pattern, string[] ids)
        {
            // A URL drops these, and the request would become another.
            if (ids.Any(id => string.IsNullOrEmpty(id) || id == "." || id == ".."))
                throw new ArgumentException("an id in a path cannot be empty, . or ..");
            return string.Format(CultureInfo.InvariantCulture, pattern, ids.Select(id => (object)Uri.EscapeDataString(id)).ToArray());
        }
    }
}
