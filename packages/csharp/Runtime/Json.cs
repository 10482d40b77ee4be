using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Rankledger
{
    /// <summary>
    /// A JSON value from an answer. .NET Standard 2.0 has no JSON library, and the usual ones need reflection, which
    /// IL2CPP strips. A field that is missing reads as null, and a number keeps all its digits.
    /// </summary>
    public sealed class Json
    {
        static readonly Json Null = new Json(null);

        /// <summary>Null, a bool, a string, a JsonNumber, a list of Json or a dictionary of Json.</summary>
        readonly object value;

        internal Json(object value) { this.value = value; }

        /// <exception cref="FormatException">The text is not JSON.</exception>
        public static Json Parse(string text) => new JsonReader(text).ReadDocument();

        public bool IsNull => value == null;
        public bool IsArray => value is List<Json>;
        public IReadOnlyList<Json> Items => value as List<Json> ?? new List<Json>();
        public IReadOnlyDictionary<string, Json> Fields => value as Dictionary<string, Json> ?? new Dictionary<string, Json>();

        public Json this[string field]
        {
            get
            {
                var fields = value as Dictionary<string, Json>;
                return fields != null && fields.ContainsKey(field) ? fields[field] : Null;
            }
        }

        /// <summary>Null unless the value is text.</summary>
        public string AsString() => value as string;
        public bool AsBool() => true.Equals(value);
        public decimal AsDecimal() => decimal.Parse(Digits, NumberStyles.Float, CultureInfo.InvariantCulture);
        public double AsDouble() => double.Parse(Digits, NumberStyles.Float, CultureInfo.InvariantCulture);
        public long AsLong() => (long)AsDecimal();
        public long? AsLongOrNull() => IsNull ? (long?)null : AsLong();
        public DateTimeOffset AsTime() => DateTimeOffset.Parse(AsString() ?? "", CultureInfo.InvariantCulture);

        string Digits => (value as JsonNumber)?.Digits ?? throw new FormatException("not a number: " + this);

        public override string ToString() => Write(value);

        /// <summary>Writes null, text, numbers, bools, DateTimeOffset, Json, and dictionaries and lists of those, as ASCII.</summary>
        public static string Write(object value)
        {
            var text = new StringBuilder();
            Write(text, value, 0);
            return text.ToString();
        }

        static void Write(StringBuilder text, object value, int depth)
        {
            if (depth > JsonReader.MaxDepth) throw new ArgumentException("the value is nested too deeply, or holds itself");
            if (value == null) text.Append("null");
            else if (value is Json) Write(text, ((Json)value).value, depth);
            else if (value is string) WriteString(text, (string)value);
            else if (value is bool) text.Append((bool)value ? "true" : "false");
            else if (value is DateTimeOffset) WriteString(text, ((DateTimeOffset)value).UtcDateTime.ToString("o", CultureInfo.InvariantCulture));
            else if (value is IDictionary) WriteObject(text, (IDictionary)value, depth + 1);
            else if (value is IEnumerable) WriteArray(text, (IEnumerable)value, depth + 1);
            else text.Append(JsonNumber.From(value).Digits);
        }

        static void WriteObject(StringBuilder text, IDictionary fields, int depth)
        {
            text.Append('{');
            var separator = "";
            foreach (DictionaryEntry field in fields)
            {
                WriteString(text.Append(separator), Convert.ToString(field.Key, CultureInfo.InvariantCulture));
                Write(text.Append(':'), field.Value, depth);
                separator = ",";
            }
            text.Append('}');
        }

        static void WriteArray(StringBuilder text, IEnumerable items, int depth)
        {
            text.Append('[');
            var separator = "";
            foreach (var item in items)
            {
                Write(text.Append(separator), item, depth);
                separator = ",";
            }
            text.Append(']');
        }

        static void WriteString(StringBuilder text, string value)
        {
            text.Append('"');
            foreach (var letter in value)
            {
                if (letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\') text.Append(letter);
                else text.Append("\\u").Append(((int)letter).ToString("x4", CultureInfo.InvariantCulture));
            }
            text.Append('"');
        }
    }

    /// <summary>A number as JSON spells it, whatever the thread's culture.</summary>
    sealed class JsonNumber
    {
        public readonly string Digits;

        public JsonNumber(string digits) { Digits = digits; }

        public static JsonNumber From(object value)
        {
            if (value is JsonNumber) return (JsonNumber)value;
            var isFloat = value is double || value is float;
            var isExact = value is decimal || value is long || value is int || value is short || value is sbyte
                || value is ulong || value is uint || value is ushort || value is byte;
            if (!isFloat && !isExact) throw new ArgumentException("cannot be sent as JSON: " + value);
            var digits = ((IFormattable)value).ToString(isFloat ? "R" : null, CultureInfo.InvariantCulture);
            if (!char.IsDigit(digits[digits.Length - 1])) throw new ArgumentException("not a finite number: " + digits);
            return new JsonNumber(digits);
        }
    }
}
