// The C# binding.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Keel;

static class Host {
  static void Check(bool holds, string what) {
    if (!holds) throw new Exception("it does not hold that " + what);
  }

  static void Fails(Status status, string text, Action action) {
    try {
      action();
    } catch (KeelException error) {
      Check(error.Status == status && error.Message.Contains(text), $"{error.Status}, {error.Message}, has {text}");
      return;
    }
    Check(false, $"there is an error with {text}");
  }

  static void CheckHotspot(BinaryReader file) {
    int steps = file.ReadInt32(), rows = file.ReadInt32(), columns = file.ReadInt32();
    Func<float[,]> readGrid = () => {
      var grid = new float[rows, columns];
      Buffer.BlockCopy(file.ReadBytes(4 * grid.Length), 0, grid, 0, 4 * grid.Length);
      return grid;
    };
    float[,] temperature = readGrid(), power = readGrid(), expected = readGrid();
    using (var context = new Context())
    using (var hotspot = context.Load("hotspot.keel"))
    using (var result = hotspot.Call(steps, temperature, power)[0]) {
      var got = (float[,])result.ToArray();
      Check(result.Shape.SequenceEqual(new long[] { rows, columns }), "the shape is the grid's");
      Check(got.Cast<float>().Zip(expected.Cast<float>(), (x, y) => Math.Abs(x - y) <= 2e-5 * y).All(near => near),
            "each cell is as published");
    }
  }

  static void CheckInterface() {
    Fails(Status.Device, "abacus", () => new Context(new Dictionary<string, string> { { "device", "abacus" } }));
    var context = new Context(new Dictionary<string, string> { { "profile", "true" } });
    Check(context.Device.EndsWith(":0"), "the device is named");
    Fails(Status.Format, "größe.keel", () => context.Load("größe.keel"));

    KeelProgram mixed = context.Load("mixed.keel");
    Check(mixed.Parameters.Select(p => p.Type).SequenceEqual(new[] { ElementType.F32, ElementType.U8, ElementType.F32, ElementType.U8 }),
          "a struct is a parameter for each field");
    Check(mixed.Results[0].IsArray && !mixed.Results[1].IsArray, "a scalar is told from an array");
    var weights = new KeelArray(new[] { 1f, 2f });
    var counts = new byte[] { 3, 9 };
    KeelArray[] results = mixed.Call(weights, counts, 0.5, 4);
    Check(((bool[])results[0].ToArray()).SequenceEqual(new[] { false, true }), "bools come back");
    Check(((float[])results[1].ToArray())[0] == 1.5f, "a scalar comes back");
    Fails(Status.Usage, "300 is not a value of U8", () => mixed.Call(weights, counts, 1, 300));
    Fails(Status.Usage, "is not a value of U8", () => mixed.Call(weights, counts, 1, 2.5));
    Fails(Status.Usage, "must be f32 of rank 1, and is f64", () => mixed.Call(new[] { 1.0, 2.0 }, counts, 1, 1));
    Fails(Status.Usage, "takes 4 arguments", () => mixed.Call(weights));
    Fails(Status.Shape, "[1]", () => mixed.Call(weights, new byte[1], 1, 1));
    Fails(Status.Index, "prepare.cpp:", () => context.Load("gather.keel").Call(new[] { 1 }, new[] { 5L })[0].ToArray());

    context.Sync();
    Check(context.Report().Contains("GB/s") && context.Report(ReportFormat.Timeline).Contains("traceEvents"), "it profiles");
    Check(mixed.Explain().Contains("kernel 1"), "it explains");
    context.Dispose();
    Check(((float[])mixed.Call(weights, counts, 2, 0)[1].ToArray())[0] == 6, "a program outlives its context");
  }

  static int Main(string[] arguments) {
    if (arguments[0] == "interface") {
      CheckInterface();
    } else if (File.Exists(arguments[0] + ".case")) {
      using (var file = new BinaryReader(File.OpenRead(arguments[0] + ".case"))) CheckHotspot(file);
    } else {
      return 77;
    }
    return 0;
  }
}
