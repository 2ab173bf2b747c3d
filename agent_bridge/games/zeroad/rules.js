// Loaded into the simulation by a small mod. It turns off loot, and what changes a unit's id or owner.
Promotion.prototype.IncreaseXp = function() {};
Engine.ReRegisterComponentType(IID_Promotion, "Promotion", Promotion);
TerritoryDecay.prototype.IsConnected = function() { return true; };
Engine.ReRegisterComponentType(IID_TerritoryDecay, "TerritoryDecay", TerritoryDecay);
Capturable.prototype.CanCapture = function() { return false; };
Engine.ReRegisterComponentType(IID_Capturable, "Capturable", Capturable);
Looter.prototype.Collect = function() {};
Engine.ReRegisterComponentType(IID_Looter, "Looter", Looter);
