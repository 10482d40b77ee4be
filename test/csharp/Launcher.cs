// Runs a program's Main, and then waits a moment. Mono crashes if it exits while its timer thread is sorting timers.
using System.Linq;
using System.Reflection;
using System.Threading;

static class Launcher
{
    static void Main(string[] words)
    {
        var main = Assembly.GetExecutingAssembly().GetTypes()
            .Where(type => type != typeof(Launcher))
            .Select(type => type.GetMethod("Main", BindingFlags.Static | BindingFlags.NonPublic))
            .Single(method => method != null);
        main.Invoke(null, main.GetParameters().Length == 0 ? null : new object[] { words });
        Thread.Sleep(200);
    }
}
