"""Out to MovingPandas and GeoPandas, and back in again. The data are simulated."""

from pathlib import Path

import folium
import movingpandas as mpd

import movebehav as mb

results = mb.analyse(mb.read(Path(__file__).parents[1] / "data" / "vultures"))

day = results.day_trajectories.get_trajectory("V02_2021-02-03")
bouts = mpd.ValueChangeSplitter(day).split(col_name="behaviour")
print(f"{day.get_length() / 1000:.1f} km in {len(bouts)} bouts")
day.plot(column="behaviour", legend=True).figure.savefig("day.png")

# Which animals stopped within 2 km of the busiest roost?
site = results.sites.head(1)
zone = site.to_crs(site.estimate_utm_crs()).buffer(2000).to_crs(4326)
print(results.stops.clip(zone)["animal"].value_counts())

page = results.map()
folium.GeoJson(zone).add_to(page)
page.save("map.html")

print(mb.read(day))
