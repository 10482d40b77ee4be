using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Rankledger
{
    /// <summary>Parses one JSON document. Text that is not JSON, such as a proxy's error page, is a FormatException.</summary>
    sealed class JsonReader
    {
        public const int MaxDepth = 64;

        readonly string text;
        int at;

        public JsonReader(string text) { this.text = text; }

        public Json ReadDocument()
        {
            var value = ReadValue(0);
            SkipSpace();
            if (at < text.Length) throw Unexpected();
            return value;
        }

        Json ReadValue(int depth)
        {
            if (depth > MaxDepth) throw Unexpected();
            if (Take("{")) return new Json(ReadFields(depth + 1));
            if (Take("[")) return new Json(ReadItems(depth + 1));
            if (Take("\"")) return new Json(ReadString());
            if (Take("true")) return new Json(true);
            if (Take("false")) return new Json(false);
            if (Take("null")) return new Json(null);
            var start = at;
            while (at < text.Length && "0123456789+-.eE".IndexOf(text[at]) >= 0) at++;
            if (at == start) throw Unexpected();
            return new Json(new JsonNumber(text.Substring(start, at - start)));
        }

        Dictionary<string, Json> ReadFields(int depth)
        {
            var fields = new Dictionary<string, Json>();
            if (Take("}")) return fields;
            do
            {
                Expect("\"");
                var name = ReadString();
                Expect(":");
                fields[name] = ReadValue(depth);
            } while (Take(","));
            Expect("}");
            return fields;
        }

        List<Json> ReadItems(int depth)
        {
            var items = new List<Json>();
            if (Take("]")) return items;
            do items.Add(ReadValue(depth)); while (Take(","));
            Expect("]");
            return items;
        }

        /// <summary>Reads on from the opening quote.</summary>
        string ReadString()
        {
            var value = new StringBuilder();
            for (var letter = Next(); letter != '"'; letter = Next()) value.Append(letter == '\\' ? ReadEscape() : letter);
            return value.ToString();
        }

        char ReadEscape()
        {
            var letter = Next();
            if (letter == 'u')
            {
                var hex = new string(new[] { Next(), Next(), Next(), Next() });
                return (char)int.Parse(hex, NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture);
            }
            var known = "\"\\/bfnrt".IndexOf(letter);
            if (known < 0) throw Unexpected();
            return "\"\\/\b\f\n\r\t"[known];
        }

        char Next() => at < text.Length ? text[at++] : throw Unexpected();

        bool Take(string token)
        {
            SkipSpace();
            if (string.CompareOrdinal(text, at, token, 0, token.Length) != 0) return false;
            at += token.Length;
            return true;
        }

        void Expect(string token)
        {
            if (!Take(token)) throw Unexpected();
        }

        void SkipSpace()
        {
            while (at < text.Length && char.IsWhiteSpace(text[at])) at++;
        }

        FormatException Unexpected() => new FormatException("not JSON, at character " + at);
    }
}
