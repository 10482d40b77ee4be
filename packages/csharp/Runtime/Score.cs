using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Rankledger
{
    /// <summary>An exact score: one number, or one for each column of the board. Any number converts to it.</summary>
    public sealed class Score : IEquatable<Score>
    {
        readonly decimal[] values;

        /// <summary>
        /// Each value as it is sent. An exact one goes as text, which keeps every digit. A float goes as a number, so
        /// that the server forgives its rounding error and takes 0.1 + 0.2 for 0.3.
        /// </summary>
        readonly object[] sent;

        Score(decimal[] values, object[] sent)
        {
            this.values = values;
            this.sent = sent;
        }

        /// <summary>The score, or its first column.</summary>
        public decimal Value => values[0];
        public IReadOnlyList<decimal> Columns => values;

        /// <summary>A tuple, for a board with columns.</summary>
        public static Score Of(params Score[] columns)
        {
            if (columns.Length == 0) throw new ArgumentException("a score needs a value");
            return new Score(columns.SelectMany(column => column.values).ToArray(), columns.SelectMany(column => column.sent).ToArray());
        }

        public static implicit operator Score(long value) => Exact(value);
        public static implicit operator Score(decimal value) => Exact(value);
        public static implicit operator Score(double value) => FromFloat(JsonNumber.From(value));

        /// <summary>Seven digits are too few for a large whole float: 2^30 would print as 1.0737418E+09.</summary>
        public static implicit operator Score(float value) =>
            FromFloat(Math.Floor(value) == value ? JsonNumber.From((double)value) : JsonNumber.From(value));

        static Score Exact(decimal value) => new Score(new[] { value }, new object[] { JsonNumber.From(value).Digits });
        static Score FromFloat(JsonNumber number) => new Score(new[] { new Json(number).AsDecimal() }, new object[] { number });

        internal static Score Read(Json json)
        {
            if (json.IsNull) return null;
            return json.IsArray ? Of(json.Items.Select(Read).ToArray()) : Exact(json.AsDecimal());
        }

        internal object ToSent() => sent.Length == 1 ? sent[0] : sent;

        public bool Equals(Score other) => !ReferenceEquals(other, null) && values.SequenceEqual(other.values);
        public override bool Equals(object other) => Equals(other as Score);
        public override int GetHashCode() => Value.GetHashCode();
        public static bool operator ==(Score a, Score b) => Equals(a, b);
        public static bool operator !=(Score a, Score b) => !Equals(a, b);

        /// <summary>The same in every culture. To show a score to a player, format its Value.</summary>
        public override string ToString() => string.Join(", ", values.Select(value => value.ToString(CultureInfo.InvariantCulture)));
    }
}
